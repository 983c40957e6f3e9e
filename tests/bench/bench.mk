BENCH_ENVIRONMENT ?= $(BUILD)/bench-python
BENCH_PYTHON ?= $(firstword $(wildcard $(BENCH_ENVIRONMENT)/bin/python) python3)

.PHONY: deps-bench bench

deps-bench: ## install TensorFlow and the peers into a virtual environment, for `make bench`
	@$(call install_packages,python3-venv)
	python3 -m venv $(BENCH_ENVIRONMENT)
	$(BENCH_ENVIRONMENT)/bin/pip install --quiet -r tests/bench/requirements.txt

bench: all ## time hlocc beside its peers; BENCH="--threads=2 unet" narrows it
	@TF_CPP_MIN_LOG_LEVEL=2 $(BENCH_PYTHON) -B tests/bench/bench.py --build=$(BUILD) $(BENCH)

# The linter needs only a header of that name.
tidy/tests/bench/instance.c: TIDY_FLAGS += -isystem $(BUILD)/tests/bench
tidy/tests/bench/instance.c: $(BUILD)/tests/bench/model.o
$(BUILD)/tests/bench/model.o: examples/digits/digits.hlo $(HLOCC)
	@$(HLOCC) $< -o $(basename $@)
