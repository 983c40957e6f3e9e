.PHONY: update-onnx-ops onnx-seeds
update-onnx-ops: $(BUILD)/tests/import/onnx/ops/registry_test ## list the ops in docs/onnx-ops.md
	@UPDATE_ONNX_OPS=1 $<

# The fuzzer starts from the models of these tests.
fuzz-onnx: onnx-seeds
onnx-seeds: $(filter $(BUILD)/tests/import/onnx/%,$(TESTS)) | all
	@mkdir -p $(FUZZ_BUILD)/corpus/onnx
	@for test in $^; do SEED_FOLDER=$(FUZZ_BUILD)/corpus $$test >/dev/null || exit; done
