# Line coverage of the compiler, the command line and the runtime, from `make test` alone.

COVERAGE_BUILD := $(BUILD)/coverage

.PHONY: coverage
coverage: ## run the tests, and fail if they reach under 90% of the lines; needs gcovr
	@rm -f $(call find_files,$(COVERAGE_BUILD),*.gcda)
	@$(MAKE) --no-print-directory BUILD=$(COVERAGE_BUILD) OPTIMIZE=-O0 \
	  SANITIZE_FLAGS="--coverage -fprofile-update=atomic" test
	gcovr --filter='(cli|codegen|runtime)/' --fail-under-line=90 --print-summary \
	  --output=$(COVERAGE_BUILD)/lines.txt $(COVERAGE_BUILD)/obj
