# Each NAME_fuzz.c here is a libFuzzer target, which `make fuzz-NAME` runs under ASan and UBSan.
# It starts from the files that FUZZ_SEEDS_NAME lists, and keeps what it finds in FUZZ_BUILD.

FUZZ_CC ?= clang-19
FUZZ_BUILD ?= $(BUILD)/fuzz
FUZZ_SECONDS ?= 600
# The largest FFT that is allowed takes half a minute under the sanitizers.
FUZZ_FLAGS ?= -timeout=60 -max_len=4096 -entropic_scale_per_exec_time=1
FUZZERS := $(patsubst tests/fuzz/%_fuzz.c,%,$(wildcard tests/fuzz/*_fuzz.c))

FUZZ_SEEDS_hlo_text := $(wildcard tests/import/samples/*.hlo golden/*/model.hlo)
FUZZ_SEEDS_stablehlo := $(wildcard tests/import/samples/*.mlir golden/*/model.mlir)
FUZZ_SEEDS_mlir_bytecode := $(wildcard tests/import/stablehlo/exports/*.mlirbc)
FUZZ_SEEDS_jax_export := $(wildcard tests/import/stablehlo/exports/*.jax)
FUZZ_SEEDS_autotune_results := $(wildcard tests/tune/samples/*)
FUZZ_SEEDS_proto_text := $(wildcard tests/import/tensorflow/models/*/*.pbtxt golden/*/config.pbtxt)
FUZZ_SEEDS_npy := $(wildcard golden/*/arg0.npy)
FUZZ_SEEDS_archive := $(wildcard $(addprefix tests/import/archive/samples/*.,npz safetensors))

$(BUILD)/tests/fuzz/make_seeds: $(call objects_of,tests/fuzz/make_seeds.c \
  $(filter-out %_test.c %/trial.c %/write_cases.c,$(wildcard tests/differential/*.c))) $(SUPPORT) $(INTERNALS)
	@mkdir -p $(@D)
	@$(LINK) $^ $(LIBS) -o $@

# The readers of XLA's formats also start from every small program that these tests parse, and from
# random ones.
SEEDING_TESTS := $(filter $(addprefix $(BUILD)/tests/,hlo/% import/hlo% import/stablehlo% passes/%), \
  $(TESTS))
.PHONY: fuzz-seeds
fuzz-hlo_text fuzz-hlo_proto fuzz-stablehlo: fuzz-seeds
fuzz-seeds: $(BUILD)/tests/fuzz/make_seeds $(SEEDING_TESTS) | all
	@rm -rf $(FUZZ_BUILD)/seeds
	@export SEED_FOLDER=$(FUZZ_BUILD)/seeds; \
	  for test in $(SEEDING_TESTS); do $$test >/dev/null || exit; done; \
	  $< $$SEED_FOLDER/hlo_text/*

$(BUILD)/tests/fuzz/%_fuzz: $(call objects_of,tests/fuzz/%_fuzz.c tests/fuzz/fuzz.c \
  tests/fuzz/mutate.c) $(INTERNALS) $(RUNTIME)
	@mkdir -p $(@D)
	@$(LINK) -fsanitize=fuzzer $^ $(LLVM_LIBS) $(LIBS) -o $@

.PHONY: deps-fuzz
deps-fuzz: ## install Clang and its libFuzzer
	@$(call install_packages,clang-19 libclang-rt-19-dev)

.PHONY: fuzz $(FUZZERS:%=fuzz-%) $(FUZZERS:%=run-fuzzer-%)
fuzz: $(FUZZERS:%=fuzz-%) ## fuzz each parser for FUZZ_SECONDS (600)

$(FUZZERS:%=fuzz-%): fuzz-%:
	@$(MAKE) --no-print-directory BUILD=$(FUZZ_BUILD) CC=$(FUZZ_CC) \
	  SANITIZE=address,undefined,fuzzer-no-link run-fuzzer-$*

run-fuzzer-jax_export: FUZZ_FLAGS += -max_len=8192
$(foreach name,$(FUZZERS),$(eval run-fuzzer-$(name): $(FUZZ_SEEDS_$(name))))
$(FUZZERS:%=run-fuzzer-%): run-fuzzer-%: $(BUILD)/tests/fuzz/%_fuzz
	@mkdir -p $(BUILD)/corpus/$*
	@$(foreach seed,$(FUZZ_SEEDS_$*),cp $(seed) $(BUILD)/corpus/$*/$(subst /,_,$(seed));)
	$< -max_total_time=$(FUZZ_SECONDS) $(FUZZ_FLAGS) -artifact_prefix=$(BUILD)/$*- \
	  $(BUILD)/corpus/$* $(wildcard $(BUILD)/seeds/$*)
