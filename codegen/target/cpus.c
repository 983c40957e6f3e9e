#include "target/cpus.h"

#include "base/text.h"
#include "target/features.h"

#define X86_V2 "sse4.2 popcnt"
#define X86_V3 X86_V2 " avx2 fma f16c bmi bmi2 lzcnt movbe"
#define X86_V4 X86_V3 " avx512vl avx512bw avx512dq avx512cd"
#define ICE_LAKE                                                                                   \
  X86_V4 " avx512ifma avx512vbmi avx512vbmi2 avx512vnni avx512bitalg avx512vpopcntdq gfni"
#define ALDER_LAKE X86_V3 " avxvnni gfni"
#define ARROW_LAKE ALDER_LAKE " avxifma avxneconvert avxvnniint8"

// Each table ends with a row that has no names.
static const Cpu X86_CPUS[] = {
    {"x86-64 generic k8 opteron athlon64", "", 32, 256, NULL},
    {"x86-64-v2 nehalem corei7 westmere", X86_V2, 32, 256, NULL},
    {"x86-64-v3", X86_V3, 32, 512, NULL},
    {"x86-64-v4", X86_V4, 32, 1024, NULL},
    {"nocona", "sse3", 16, 1024, NULL},
    {"core2", "ssse3", 32, 1024, NULL},
    {"penryn", "sse4.1", 32, 1024, NULL},
    {"atom bonnell", "ssse3 movbe", 24, 512, NULL},
    {"silvermont slm goldmont goldmont-plus", X86_V2 " movbe", 24, 512, NULL},
    {"tremont", X86_V2 " movbe gfni", 32, 512, NULL},
    {"sandybridge corei7-avx", X86_V2 " avx", 32, 256, NULL},
    {"ivybridge core-avx-i", X86_V2 " f16c", 32, 256, NULL},
    {"haswell core-avx2 broadwell skylake", X86_V3, 32, 256, NULL},
    {"skylake-avx512 skx", X86_V4, 32, 1024, NULL},
    {"cascadelake", X86_V4 " avx512vnni", 32, 1024, NULL},
    {"cooperlake", X86_V4 " avx512vnni avx512bf16", 32, 1024, NULL},
    {"cannonlake", X86_V4 " avx512ifma avx512vbmi", 32, 256, NULL},
    {"icelake-client rocketlake", ICE_LAKE, 48, 512, NULL},
    {"icelake-server tigerlake", ICE_LAKE, 48, 1280, NULL},
    {"sapphirerapids emeraldrapids graniterapids", ICE_LAKE " avx512bf16 avx512fp16 avxvnni", 48,
     2048, NULL},
    {"alderlake raptorlake meteorlake", ALDER_LAKE, 48, 1280, NULL},
    {"gracemont", ALDER_LAKE, 32, 512, NULL},
    {"sierraforest grandridge", ARROW_LAKE, 32, 1024, NULL},
    {"arrowlake", ARROW_LAKE, 48, 2048, NULL},
    {"arrowlake-s lunarlake pantherlake", ARROW_LAKE " avxvnniint16", 48, 2048, NULL},
    {"btver2", X86_V2 " f16c bmi lzcnt movbe sse4a", 32, 512, NULL},
    {"znver1 znver2 znver3", X86_V3 " sse4a", 32, 512, NULL},
    {"znver4", ICE_LAKE " avx512bf16 sse4a", 32, 1024, NULL},
    {"znver5", ICE_LAKE " avx512bf16 avxvnni sse4a", 48, 1024, NULL},
    {0},
};

static const Cpu ARM_CPUS[] = {
    {"generic", "", 32, 256, "armv7a"},
    {"arm1176jzf-s", "vfp2", 16, 0, "armv6kz"},
    {"cortex-a8", "neon", 32, 256, "armv7a"},
    {"cortex-a9", "neon fp16", 32, 256, "armv7a"},
    {"cortex-a5 cortex-a7", "neon vfp4", 32, 256, "armv7a"},
    {"cortex-a12 cortex-a15 cortex-a17 krait", "neon vfp4", 32, 512, "armv7a"},
    {"cortex-a32 cortex-a35 cortex-a53 cortex-a55", "neon fp-armv8", 32, 256, "armv8a"},
    {"cortex-a57 cortex-a72 cortex-a73 cortex-a75 cortex-a76", "neon fp-armv8", 32, 512, "armv8a"},
    {"cortex-r4", "", 16, 0, "armv7r"},
    {"cortex-r4f cortex-r5", "vfp3d16", 16, 0, "armv7r"},
    {"cortex-r7 cortex-r8", "vfp3d16 fp16", 32, 0, "armv7r"},
    {"cortex-m0 cortex-m0plus cortex-m1", "", 0, 0, "thumbv6m"},
    {"cortex-m3", "", 0, 0, "thumbv7m"},
    {"cortex-m4", "vfp4d16sp", 0, 0, "thumbv7em"},
    {"cortex-m7", "fp-armv8d16", 16, 0, "thumbv7em"},
    {"cortex-m23", "", 0, 0, "thumbv8m.base"},
    {"cortex-m33 cortex-m35p", "fp-armv8d16sp", 0, 0, "thumbv8m.main"},
    {"cortex-m52 cortex-m55 cortex-m85", "fp-armv8d16 mve.fp", 16, 0, "thumbv8.1m.main"},
    {0},
};

static const Cpu AARCH64_CPUS[] = {
    {"generic", "neon", 32, 256, NULL},
    {"cortex-a34 cortex-a35 cortex-a53", "neon", 32, 256, NULL},
    {"cortex-a57 cortex-a72 cortex-a73 kryo thunderx2t99", "neon", 32, 512, NULL},
    {"cortex-a55 cortex-a510 cortex-a520 neoverse-e1 cortex-r82", "dotprod", 32, 128, NULL},
    {"cortex-a75 cortex-a76 cortex-a77 cortex-a78 cortex-a78ae cortex-a78c", "dotprod", 64, 256,
     NULL},
    {"cortex-a710 cortex-a715 cortex-a720 cortex-a725 tsv110", "dotprod", 64, 512, NULL},
    {"cortex-x1 cortex-x2 cortex-x3 cortex-x4 cortex-x925", "dotprod", 64, 1024, NULL},
    {"neoverse-n1 neoverse-n2 neoverse-n3 neoverse-v1 neoverse-v2 neoverse-v3", "dotprod", 64, 1024,
     NULL},
    {"ampere1 ampere1a ampere1b oryon-1", "dotprod", 64, 2048, NULL},
    {"a64fx carmel", "neon", 64, 512, NULL},
    {"apple-a7 cyclone apple-a8 apple-a9 apple-a10 apple-a11 apple-a12", "neon", 64, 1024, NULL},
    {"apple-a13 apple-a14 apple-a15 apple-a16 apple-a17", "dotprod", 128, 2048, NULL},
    {"apple-m1 apple-m2 apple-m3 apple-m4", "dotprod", 128, 3072, NULL},
    {0},
};

static const Cpu RISCV32_CPUS[] = {
    {"generic-rv32 generic rocket-rv32", "", 0, 0, NULL},
    {"sifive-e20 sifive-e21 sifive-e31", "m", 0, 0, NULL},
    {"sifive-e24 sifive-e34 sifive-e76", "m f", 0, 0, NULL},
    {0},
};

static const Cpu RISCV64_CPUS[] = {
    {"generic-rv64 generic rocket-rv64", "", 32, 256, NULL},
    {"sifive-s21 sifive-s51", "m", 0, 0, NULL},
    {"sifive-s54 sifive-s76 sifive-u54 sifive-u74 sifive-p450", "m d", 32, 512, NULL},
    {"sifive-p670 sifive-x280 spacemit-x60", "m v", 32, 256, NULL},
    {0},
};

static const Cpu WASM_CPUS[] = {
    {"generic mvp", "", 32, 256, NULL},
    {0},
};

static const Cpu *const TABLES[] = {
    [ARCHITECTURE_X86] = X86_CPUS,         [ARCHITECTURE_X86_64] = X86_CPUS,
    [ARCHITECTURE_ARM] = ARM_CPUS,         [ARCHITECTURE_AARCH64] = AARCH64_CPUS,
    [ARCHITECTURE_RISCV32] = RISCV32_CPUS, [ARCHITECTURE_RISCV64] = RISCV64_CPUS,
    [ARCHITECTURE_WASM32] = WASM_CPUS,
};

const Cpu *cpu_find(Architecture architecture, const char *name) {
  for (const Cpu *cpu = TABLES[architecture]; cpu->names != NULL; cpu++) {
    if (words_contain(cpu->names, name)) {
      return cpu;
    }
  }
  return NULL;
}

const char *cpu_list(Context *context, Architecture architecture) {
  Text text = {.context = context};
  for (const Cpu *cpu = TABLES[architecture]; cpu->names != NULL; cpu++) {
    text_printf(&text, "%s%s", text.size > 0 ? " " : "", cpu->names);
  }
  return text_string(&text);
}
