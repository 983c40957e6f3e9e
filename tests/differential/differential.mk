# The tests of this folder share the generator of random programs.

DIFFERENTIAL_TESTS := $(filter $(BUILD)/tests/differential/%,$(TESTS))
$(DIFFERENTIAL_TESTS): $(call objects_of,$(filter-out %_test.c,$(wildcard tests/differential/*.c)))

.PHONY: differential
differential: $(DIFFERENTIAL_TESTS) ## try SEEDS random programs (20000) from FIRST_SEED (0)
	@status=0; for test in $^; do SEEDS=$(or $(SEEDS),20000) $$test || status=1; done; exit $$status
