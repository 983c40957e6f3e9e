#include "target/features.h"

#include <string.h>

#include "base/text.h"

typedef struct Feature {
  const char *name;
  const char *implies; // only earlier rows
} Feature;

typedef struct Family {
  const Feature *features;
  int count;
  const char *others; // accepted and passed on, though no decision of ours depends on them
} Family;

// X(name, implies, CPUID word, bit)
#define X86_FEATURES(X)                                                                            \
  X("sse3", "", CPUID_1_ECX, 0)                                                                    \
  X("ssse3", "sse3", CPUID_1_ECX, 9)                                                               \
  X("sse4.1", "ssse3", CPUID_1_ECX, 19)                                                            \
  X("sse4.2", "sse4.1", CPUID_1_ECX, 20)                                                           \
  X("sse4a", "sse3", CPUID_EXTENDED_1_ECX, 6)                                                      \
  X("popcnt", "", CPUID_1_ECX, 23)                                                                 \
  X("movbe", "", CPUID_1_ECX, 22)                                                                  \
  X("lzcnt", "", CPUID_EXTENDED_1_ECX, 5)                                                          \
  X("bmi", "", CPUID_7_EBX, 3)                                                                     \
  X("bmi2", "", CPUID_7_EBX, 8)                                                                    \
  X("gfni", "", CPUID_7_ECX, 8)                                                                    \
  X("avx", "sse4.2", CPUID_1_ECX, 28)                                                              \
  X("f16c", "avx", CPUID_1_ECX, 29)                                                                \
  X("fma", "avx", CPUID_1_ECX, 12)                                                                 \
  X("avx2", "avx", CPUID_7_EBX, 5)                                                                 \
  X("avxvnni", "avx2", CPUID_7_1_EAX, 4)                                                           \
  X("avxifma", "avx2", CPUID_7_1_EAX, 23)                                                          \
  X("avxvnniint8", "avx2", CPUID_7_1_EDX, 4)                                                       \
  X("avxneconvert", "avx2", CPUID_7_1_EDX, 5)                                                      \
  X("avxvnniint16", "avx2", CPUID_7_1_EDX, 10)                                                     \
  X("avx512f", "avx2 fma f16c", CPUID_7_EBX, 16)                                                   \
  X("avx512dq", "avx512f", CPUID_7_EBX, 17)                                                        \
  X("avx512ifma", "avx512f", CPUID_7_EBX, 21)                                                      \
  X("avx512cd", "avx512f", CPUID_7_EBX, 28)                                                        \
  X("avx512bw", "avx512f", CPUID_7_EBX, 30)                                                        \
  X("avx512vl", "avx512f", CPUID_7_EBX, 31)                                                        \
  X("avx512vbmi", "avx512bw", CPUID_7_ECX, 1)                                                      \
  X("avx512vbmi2", "avx512bw", CPUID_7_ECX, 6)                                                     \
  X("avx512vnni", "avx512f", CPUID_7_ECX, 11)                                                      \
  X("avx512bitalg", "avx512bw", CPUID_7_ECX, 12)                                                   \
  X("avx512vpopcntdq", "avx512f", CPUID_7_ECX, 14)                                                 \
  X("avx512fp16", "avx512bw avx512dq avx512vl", CPUID_7_EDX, 23)                                   \
  X("avx512bf16", "avx512bw", CPUID_7_1_EAX, 5)

#define AS_FEATURE(name, implies, word, bit) {name, implies},
#define AS_CPUID_BIT(name, implies, word, bit) {word, bit},

static const Feature X86_TABLE[] = {X86_FEATURES(AS_FEATURE)};

static const struct {
  CpuidWord word;
  int bit;
} CPUID_BITS[] = {X86_FEATURES(AS_CPUID_BIT)};

static const Feature ARM_TABLE[] = {
    {"fpregs", ""},
    {"fp16", ""},
    {"fp64", "fpregs"},
    {"d32", ""},
    {"vfp2sp", "fpregs"},
    {"vfp2", "vfp2sp fp64"},
    {"vfp3d16sp", "vfp2sp"},
    {"vfp3d16", "vfp3d16sp vfp2"},
    {"vfp3", "vfp3d16 d32"},
    {"vfp4d16sp", "vfp3d16sp fp16"},
    {"vfp4d16", "vfp4d16sp vfp3d16"},
    {"vfp4", "vfp4d16 vfp3"},
    {"fp-armv8d16sp", "vfp4d16sp"},
    {"fp-armv8d16", "fp-armv8d16sp vfp4d16"},
    {"fp-armv8", "fp-armv8d16 vfp4"},
    {"neon", "vfp3"},
    {"mve", "fpregs"},
    {"mve.fp", "mve fp-armv8d16sp"},
};

static const Feature AARCH64_TABLE[] = {
    {"neon", ""},
    {"dotprod", "neon"},
};

static const Feature RISCV_TABLE[] = {
    {"m", ""},
    {"f", ""},
    {"d", "f"},
    {"v", "d"},
};

static const Feature WASM_TABLE[] = {
    {"simd128", ""},
};

static const Family X86_FAMILY = {
    X86_TABLE, COUNT_OF(X86_TABLE),
    "64bit adx aes amx-bf16 amx-int8 amx-tile avx512vp2intersect clflushopt clwb clzero cmov crc32 "
    "cx16 cx8 ermsb evex512 fsgsbase fsrm fxsr invpcid mmx mwaitx pclmul pku prefer-128-bit "
    "prefer-256-bit prfchw rdpid rdrnd rdseed retpoline rtm sahf sha shstk sse sse2 vaes "
    "vpclmulqdq vzeroupper wbnoinvd x87 xsave xsavec xsaveopt xsaves"};

static const Family ARM_FAMILY = {
    ARM_TABLE, COUNT_OF(ARM_TABLE),
    "aes bf16 crc crypto dotprod dsp execute-only fp16fml fullfp16 hwdiv hwdiv-arm i8mm lob "
    "long-calls no-movt reserve-r9 sha2 strict-align thumb-mode thumb2"};

static const Family AARCH64_FAMILY = {
    AARCH64_TABLE, COUNT_OF(AARCH64_TABLE),
    "aes bf16 bti crc crypto fix-cortex-a53-835769 fp-armv8 fp16fml fullfp16 i8mm lse "
    "outline-atomics pauth ras rcpc rdm reserve-x18 sha2 sha3 sm4 strict-align sve sve2 v8a v8.1a "
    "v8.2a v8.3a v8.4a v8.5a v8.6a v8.7a v9a"};

static const Family RISCV_FAMILY = {
    RISCV_TABLE, COUNT_OF(RISCV_TABLE),
    "a b c relax unaligned-scalar-mem unaligned-vector-mem zba zbb zbc zbs zca zcb zfa zfh zfhmin "
    "zicond zicsr zifencei zmmul zvbb zvfh zvl128b zvl256b zvl512b"};

static const Family WASM_FAMILY = {
    WASM_TABLE, COUNT_OF(WASM_TABLE),
    "atomics bulk-memory extended-const multivalue mutable-globals nontrapping-fptoint "
    "reference-types relaxed-simd sign-ext tail-call"};

static const Family *const FAMILIES[] = {
    [ARCHITECTURE_X86] = &X86_FAMILY,       [ARCHITECTURE_X86_64] = &X86_FAMILY,
    [ARCHITECTURE_ARM] = &ARM_FAMILY,       [ARCHITECTURE_AARCH64] = &AARCH64_FAMILY,
    [ARCHITECTURE_RISCV32] = &RISCV_FAMILY, [ARCHITECTURE_RISCV64] = &RISCV_FAMILY,
    [ARCHITECTURE_WASM32] = &WASM_FAMILY,
};

static FeatureSet rows_named(const Family *family, const char *names) {
  FeatureSet set = 0;
  for (int row = 0; row < family->count; row++) {
    if (words_contain(names, family->features[row].name)) {
      set |= (FeatureSet)1 << row;
    }
  }
  return set;
}

FeatureSet features_named(Architecture architecture, const char *names) {
  const Family *family = FAMILIES[architecture];
  FeatureSet set = rows_named(family, names);
  for (int row = 0; row < family->count; row++) {
    if (words_contain(names, family->features[row].name)) {
      set |= features_named(architecture, family->features[row].implies);
    }
  }
  return set;
}

// These rows, and all that imply one of them.
static FeatureSet with_dependents(const Family *family, FeatureSet set) {
  for (int row = 0; set != 0 && row < family->count; row++) {
    if (rows_named(family, family->features[row].implies) & set) {
      set |= (FeatureSet)1 << row;
    }
  }
  return set;
}

bool features_change(Architecture architecture, FeatureSet *set, const char *change) {
  const Family *family = FAMILIES[architecture];
  const char *name = change + 1;
  FeatureSet row = strchr(name, ' ') == NULL ? rows_named(family, name) : 0;
  if (row == 0) {
    return words_contain(family->others, name);
  }
  if (change[0] == '+') {
    *set |= features_named(architecture, name);
  } else {
    *set &= ~with_dependents(family, row);
  }
  return true;
}

const char *features_list(Context *context, Architecture architecture) {
  const Family *family = FAMILIES[architecture];
  Text text = {.context = context};
  for (int row = 0; row < family->count; row++) {
    text_printf(&text, "%s%s", row > 0 ? " " : "", family->features[row].name);
  }
  return text_string(&text);
}

uint32_t features_cpuid_mask(FeatureSet set, CpuidWord word) {
  uint32_t mask = 0;
  for (size_t row = 0; row < COUNT_OF(CPUID_BITS); row++) {
    if ((set >> row & 1) && CPUID_BITS[row].word == word) {
      mask |= (uint32_t)1 << CPUID_BITS[row].bit;
    }
  }
  return mask;
}

bool target_has_feature(const Target *target, const char *feature) {
  return (target->feature_set & rows_named(FAMILIES[target->architecture], feature)) != 0;
}
