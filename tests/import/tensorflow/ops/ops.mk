.PHONY: update-tensorflow-ops
update-tensorflow-ops: $(BUILD)/tests/import/tensorflow/ops/registry_test ## list the ops in docs/tensorflow-ops.md
	@UPDATE_TENSORFLOW_OPS=1 $<
