// The features of each family of CPUs, by LLVM's names. Its C API cannot list them.
#ifndef TARGET_FEATURES_H
#define TARGET_FEATURES_H

#include "target/target.h"

// A bit for each row of a family's table.
typedef uint64_t FeatureSet;

// The words of x86's CPUID that report features, named by leaf, subleaf and register.
typedef enum CpuidWord {
  CPUID_1_ECX,
  CPUID_7_EBX,
  CPUID_7_ECX,
  CPUID_7_EDX,
  CPUID_7_1_EAX,
  CPUID_7_1_EDX,
  CPUID_EXTENDED_1_ECX,
  CPUID_WORD_COUNT
} CpuidWord;

// The features with these names, which spaces separate, and all that they imply.
FeatureSet features_named(Architecture architecture, const char *names);

// Applies one change, such as "+avx2" or "-fma", as LLVM would. Returns false if there is no such
// feature.
bool features_change(Architecture architecture, FeatureSet *set, const char *change);

// Those that can change the generated code, for an error message.
const char *features_list(Context *context, Architecture architecture);

// The bits of a word that must be set for an x86 CPU to have all of `set`.
uint32_t features_cpuid_mask(FeatureSet set, CpuidWord word);

#endif
