# Builds hlocc. `make help` lists the targets.

BUILD ?= build
OPTIMIZE ?= -O2 -g
SANITIZE ?=
WERROR ?=
PKG_CONFIG ?= pkg-config
PROTOC_C ?= protoc-c
OBJCOPY ?= objcopy
CLANG_FORMAT ?= clang-format-19
CLANG_TIDY ?= clang-tidy-19
PACKAGES := build-essential pkg-config llvm-19-dev libprotobuf-c-dev protobuf-c-compiler \
  libxml2-dev zlib1g-dev libzstd-dev check locales ninja-build python3-dev python3-venv
LINT_PACKAGES := clang-format-19 clang-tidy-19 shellcheck python3-venv python3-dev

.DEFAULT_GOAL := all
.DELETE_ON_ERROR:
.SECONDARY:
.SUFFIXES:

# `make deps test` must install the libraries before it looks for them, so with `deps` among
# several goals, the others run afterwards in a make of their own.
AFTER_DEPS := $(if $(filter deps,$(MAKECMDGOALS)),$(filter-out deps,$(MAKECMDGOALS)))

SUDO := $(if $(filter 0,$(shell id -u)),,sudo)
# apt-get fails rather than waits for another, so the goals of a parallel make take turns.
install_packages = dpkg -s $(1) >/dev/null 2>&1 || ( flock 9 && $(SUDO) apt-get update && \
  $(SUDO) env DEBIAN_FRONTEND=noninteractive apt-get install -y --no-install-recommends $(1) \
  ) 9<Makefile

.PHONY: deps
deps: ## install the Debian packages that the build and the tests need
	@$(call install_packages,$(PACKAGES))

ifneq ($(AFTER_DEPS),)

.PHONY: after-deps $(AFTER_DEPS)
$(AFTER_DEPS): after-deps ; @:
after-deps: deps
	@$(MAKE) --no-print-directory $(if $(filter -j%,$(MAKEFLAGS)),,-j$$(nproc)) $(AFTER_DEPS)

else

ifndef LLVM_CONFIG
LLVM_CONFIG := $(firstword $(shell command -v llvm-config-19; command -v llvm-config) \
  $(wildcard /usr/lib/llvm-19/bin/llvm-config) llvm-config)
endif
query = $(shell $(1) 2>/dev/null)
LLVM_LIBS := $(call query,$(LLVM_CONFIG) --ldflags --libs)
LIBS := $(call query,$(PKG_CONFIG) --libs libprotobuf-c libxml-2.0) -lm -pthread
CHECK_LIBS := $(call query,$(PKG_CONFIG) --libs check)
SYSTEM_INCLUDES := $(patsubst -I%,-isystem %,-I$(call query,$(LLVM_CONFIG) --includedir) \
  $(call query,$(PKG_CONFIG) --cflags-only-I libprotobuf-c libxml-2.0 check))

WARNINGS := -Wall -Wextra -Wpedantic -Wshadow -Wstrict-prototypes -Wmissing-prototypes -Wvla \
  -Wformat=2 -Wundef -Wwrite-strings -Wno-overlength-strings $(WERROR)
SANITIZE_FLAGS := $(if $(SANITIZE),-fsanitize=$(SANITIZE) -fno-sanitize-recover=all)
LANGUAGE := -std=c11 -D_XOPEN_SOURCE=700 -Icodegen -Icodegen/library -Iruntime -isystem $(BUILD)/generated \
  $(SYSTEM_INCLUDES)
# Folded constants must not depend on whether the compiler's own host fuses multiplies and adds.
COMPILE = $(CC) $(LANGUAGE) $(WARNINGS) $(OPTIMIZE) $(SANITIZE_FLAGS) -ffp-contract=off -fPIC \
  -fno-semantic-interposition $(CPPFLAGS) $(CFLAGS) -MD -MP
LINK = $(CC) $(SANITIZE_FLAGS) $(LDFLAGS) -Wl,--as-needed

find_files = $(sort $(call query,find $(1) -name '$(2)'))
objects_of = $(patsubst %.c,$(BUILD)/obj/%.o,$(1))

SCHEMAS := $(wildcard codegen/proto/*.proto)
GENERATED_HEADERS := $(SCHEMAS:codegen/%.proto=$(BUILD)/generated/%.pb-c.h)
CODEGEN_OBJECTS := $(call objects_of,$(call find_files,codegen,*.c)) $(GENERATED_HEADERS:.h=.o)
RUNTIME_OBJECTS := $(call objects_of,$(wildcard runtime/*.c))
CLI_OBJECTS := $(call objects_of,$(wildcard cli/*.c))
SUPPORT_OBJECTS := $(call objects_of,$(wildcard tests/support/*.c))
TESTS := $(patsubst %.c,$(BUILD)/%,$(call find_files,tests,*_test.c))

HLOCC := $(BUILD)/bin/hlocc
RUNTIME := $(BUILD)/lib/libhlort.a
LIBRARY := $(BUILD)/lib/libhlocc.a
INTERNALS := $(BUILD)/obj/libinternals.a
SUPPORT := $(BUILD)/obj/libsupport.a
HEADERS := $(BUILD)/include/hlort.h $(BUILD)/include/hlocc.h

# A folder may add to the variables above, and bring targets of its own.
include $(call find_files,cli codegen examples golden runtime templates tests,*.mk) python/python.mk

.PHONY: all test test-programs clean help format check-format tidy deps-lint

all: $(HLOCC) $(RUNTIME) $(LIBRARY) $(HEADERS) ## build the compiler, the libraries and the headers

$(BUILD)/generated/proto/%.pb-c.c $(BUILD)/generated/proto/%.pb-c.h: codegen/proto/%.proto
	@mkdir -p $(@D)
	$(PROTOC_C) --proto_path=codegen --c_out=$(BUILD)/generated $<

$(BUILD)/generated/%.o: $(BUILD)/generated/%.c | $(GENERATED_HEADERS)
	@echo "  CC  $<"
	@$(COMPILE) -w -c $< -o $@

$(BUILD)/obj/%.o: %.c | $(GENERATED_HEADERS)
	@mkdir -p $(@D)
	@echo "  CC  $<"
	@$(COMPILE) -c $< -o $@

TEST_FLAGS := -Itests -DBUILD_FOLDER='"$(BUILD)"'
$(BUILD)/obj/tests/%.o: LANGUAGE += $(TEST_FLAGS)

$(RUNTIME): $(RUNTIME_OBJECTS)
$(INTERNALS): $(CODEGEN_OBJECTS)
$(SUPPORT): $(SUPPORT_OBJECTS)
$(LIBRARY): $(BUILD)/obj/hlocc.o
$(RUNTIME) $(INTERNALS) $(SUPPORT) $(LIBRARY):
	@mkdir -p $(@D)
	@rm -f $@
	@$(AR) qcsD $@ $^

# One object, in which only the public names stay global.
$(BUILD)/obj/hlocc.o: $(CODEGEN_OBJECTS)
	@$(LD) -r $^ -o $@
	@$(OBJCOPY) --wildcard --keep-global-symbol='hlocc_*' $@

$(BUILD)/include/hlort.h: runtime/hlort.h
$(BUILD)/include/hlocc.h: codegen/library/hlocc.h
$(BUILD)/include/hlort.h $(BUILD)/include/hlocc.h:
	@mkdir -p $(@D)
	@cp $< $@

$(HLOCC): $(CLI_OBJECTS) $(LIBRARY) $(RUNTIME)
	@mkdir -p $(@D)
	@echo "  LD  $@"
	@$(LINK) $(filter %.o,$^) $(filter %.a,$^) $(LLVM_LIBS) $(LIBS) -o $@

$(BUILD)/tests/%_test: $(BUILD)/obj/tests/%_test.o $(SUPPORT) $(INTERNALS) $(RUNTIME)
	@mkdir -p $(@D)
	@$(LINK) $(filter %.o,$^) $(filter %.a,$^) $(LLVM_LIBS) $(LIBS) $(CHECK_LIBS) -o $@

# Tests run from the root of the project, and print only when they fail.
RUN_TESTS := $(TESTS:%=%.run)
.PHONY: $(RUN_TESTS)
$(RUN_TESTS): %.run: % all
	@if $< >$<.log 2>&1; then echo "PASS  $<"; else cat $<.log; echo "FAIL  $<"; exit 1; fi

test: $(RUN_TESTS) ## build and run the tests
test-programs: $(TESTS) ## build the tests without running them

# ---- Linting. FILES narrows it.

FILES ?= $(call find_files,cli codegen examples python runtime tests,*.[ch])
TIDY := $(patsubst %,tidy/%,$(filter-out $(TIDY_ELSEWHERE),$(filter %.c,$(FILES))))

deps-lint: ## install the formatter and the linters
	@$(call install_packages,$(LINT_PACKAGES))

format: ## format the C sources
	@$(CLANG_FORMAT) -i $(FILES)

check-format: ## fail if a C source is not formatted
	@$(CLANG_FORMAT) --dry-run --Werror $(FILES)

tidy: $(TIDY) ## run clang-tidy

.PHONY: $(TIDY)
$(TIDY): tidy/%: | $(GENERATED_HEADERS)
	@$(CLANG_TIDY) --quiet $* -- $(LANGUAGE) $(TEST_FLAGS) $(TIDY_FLAGS) -fno-caret-diagnostics

clean: ## remove what was built
	rm -rf $(BUILD)

help: ## list the targets
	@sed -n 's/^\([a-z-]*\):.*## /\1\t/p' $(filter-out %.d,$(MAKEFILE_LIST)) | sort | expand -t 18

-include $(call find_files,$(BUILD)/obj $(BUILD)/generated,*.d)

endif
