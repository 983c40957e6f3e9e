JIT_EXAMPLE := $(BUILD)/examples/jit/jit

.PHONY: example-jit test-jit-example

$(JIT_EXAMPLE): examples/jit/main.c $(LIBRARY) $(RUNTIME) $(HEADERS)
	@mkdir -p $(@D)
	$(CC) -O2 $(SANITIZE_FLAGS) $(LDFLAGS) -I$(BUILD)/include $(filter-out %.h,$^) $(LLVM_LIBS) \
	  $(LIBS) -o $@

example-jit: $(JIT_EXAMPLE) ## run a program that embeds the compiler
	@$<

test: test-jit-example
test-jit-example: $(JIT_EXAMPLE)
	@output=$$($< 100) && echo "$$output" | grep -q '= 10100$$' || { echo "FAIL  $<"; exit 1; }
	@echo "PASS  $<"
