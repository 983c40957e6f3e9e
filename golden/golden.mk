.PHONY: test-golden update-golden

test: test-golden

test-golden: $(HLOCC) ## compare the cases in golden/ with their expected files
	@$(HLOCC) golden golden

update-golden: $(HLOCC) ## rewrite the expected files in golden/ that differ
	@$(HLOCC) golden golden --update
