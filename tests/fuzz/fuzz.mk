# Each NAME_fuzz.c here is a libFuzzer target, which `make fuzz-NAME` runs under ASan and UBSan.
# It starts from the files that FUZZ_SEEDS_NAME lists, and keeps what it finds in FUZZ_BUILD.

FUZZ_CC ?= clang-19
FUZZ_BUILD ?= $(BUILD)/fuzz
FUZZ_SECONDS ?= 600
FUZZERS := $(patsubst tests/fuzz/%_fuzz.c,%,$(wildcard tests/fuzz/*_fuzz.c))

FUZZ_SEEDS_hlo_text := $(wildcard tests/import/samples/*.hlo golden/*/model.hlo)
FUZZ_SEEDS_stablehlo := $(wildcard tests/import/samples/*.mlir golden/*/model.mlir)
FUZZ_SEEDS_autotune_results := $(wildcard tests/tune/samples/*)
FUZZ_SEEDS_hlo_proto := $(BUILD)/tests/fuzz/every_op.hlo.pb
TENSORFLOW_MODELS := tests/import/tensorflow/models
FUZZ_SEEDS_graph_def := $(wildcard $(TENSORFLOW_MODELS)/*/*.pb)
FUZZ_SEEDS_checkpoint := $(wildcard $(TENSORFLOW_MODELS)/*/*.index $(TENSORFLOW_MODELS)/*/*/*.index)
FUZZ_SEEDS_proto_text := $(wildcard $(TENSORFLOW_MODELS)/*/*.pbtxt golden/*/config.pbtxt)
FUZZ_SEEDS_npy := $(wildcard golden/*/arg0.npy)

$(BUILD)/tests/fuzz/hlo_to_proto: $(BUILD)/obj/tests/fuzz/hlo_to_proto.o $(INTERNALS)
	@mkdir -p $(@D)
	@$(LINK) $^ $(LIBS) -o $@

$(BUILD)/tests/fuzz/%.hlo.pb: $(BUILD)/tests/fuzz/hlo_to_proto tests/import/samples/%.hlo
	@$^ $@

$(BUILD)/tests/fuzz/%_fuzz: $(call objects_of,tests/fuzz/%_fuzz.c tests/fuzz/fuzz.c) $(INTERNALS) \
  $(RUNTIME)
	@mkdir -p $(@D)
	@$(LINK) -fsanitize=fuzzer $^ $(LLVM_LIBS) $(LIBS) -o $@

.PHONY: fuzz $(FUZZERS:%=fuzz-%) $(FUZZERS:%=run-fuzzer-%)
fuzz: $(FUZZERS:%=fuzz-%) ## fuzz each parser for FUZZ_SECONDS (600); needs clang-19

$(FUZZERS:%=fuzz-%): fuzz-%:
	@$(MAKE) --no-print-directory BUILD=$(FUZZ_BUILD) CC=$(FUZZ_CC) \
	  SANITIZE=address,undefined,fuzzer-no-link run-fuzzer-$*

$(foreach name,$(FUZZERS),$(eval run-fuzzer-$(name): $(FUZZ_SEEDS_$(name))))
$(FUZZERS:%=run-fuzzer-%): run-fuzzer-%: $(BUILD)/tests/fuzz/%_fuzz
	@mkdir -p $(BUILD)/corpus/$*
	@$(foreach seed,$(FUZZ_SEEDS_$*),cp $(seed) $(BUILD)/corpus/$*/$(subst /,_,$(seed));)
	$< -max_total_time=$(FUZZ_SECONDS) -timeout=20 -artifact_prefix=$(BUILD)/$*- $(BUILD)/corpus/$*
