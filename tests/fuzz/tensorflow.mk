# The readers of TensorFlow's formats start from the small graphs and configs of its tests, which
# include a graph for each case of each op, and from our models, in the forms that the targets take.
TENSORFLOW_MODELS := tests/import/tensorflow/models
TENSORFLOW_SEEDING_TESTS := $(filter $(BUILD)/tests/import/tensorflow/%,$(TESTS))

.PHONY: tensorflow-seeds
fuzz-graph_def fuzz-checkpoint fuzz-proto_text: tensorflow-seeds
tensorflow-seeds: $(TENSORFLOW_SEEDING_TESTS) | all
	@mkdir -p $(FUZZ_BUILD)/corpus/graph_def $(FUZZ_BUILD)/corpus/checkpoint
	@for test in $^; do SEED_FOLDER=$(FUZZ_BUILD)/corpus $$test >/dev/null || exit; done
	@for model in $(TENSORFLOW_MODELS)/*/*.pb; do \
	  printf '\0' | cat - $$model >$(FUZZ_BUILD)/corpus/graph_def/$${model##*/}; \
	done
	@for index in $$(find $(TENSORFLOW_MODELS) -name '*.index'); do \
	  cat $$index $${index%.index}.data-* >$(FUZZ_BUILD)/corpus/checkpoint/$${index##*/}; \
	done
