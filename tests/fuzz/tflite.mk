# The reader of .tflite files starts from each model that its tests write, and from the example's.
FUZZ_SEEDS_tflite := examples/tflite/waves.tflite
run-fuzzer-tflite: FUZZ_FLAGS += -max_len=16384

.PHONY: tflite-seeds
fuzz-tflite: tflite-seeds
tflite-seeds: $(filter $(BUILD)/tests/import/tflite/%,$(TESTS)) | all
	@for test in $^; do SEED_FOLDER=$(FUZZ_BUILD)/corpus $$test >/dev/null || exit; done
