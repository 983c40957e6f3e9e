# Programs that tests link against the runtime need the sanitizers that it was built with.
LINK_FLAGS_DEFINITION = -DLINK_FLAGS='"$(SANITIZE_FLAGS) $(LDFLAGS)"'
$(BUILD)/obj/tests/support/shell.o: LANGUAGE += $(LINK_FLAGS_DEFINITION)
tidy/tests/support/shell.c: TIDY_FLAGS += $(LINK_FLAGS_DEFINITION)
