# `make lint` checks everything; `make lint IN='sim tests/sim'` only those files or folders.

IN ?= $(LIBRARY_FOLDERS) include cli rank tests benchmarks examples packaging paper scenarios scripts
FORMATTED = $(call find,$(IN),*.[ch]) $(call find,$(IN),*.inc)
TIDY_STAMPS = $(patsubst %,$(BUILD)/lint/%.ok,$(call find,$(IN),*.c))
PYTHON_FILES = $(call find,$(IN),*.py)
PYTHON_SOURCES = $(filter-out tests/%,$(PYTHON_FILES))

.PHONY: lint tidy format

lint:
	@scripts/check-layers.sh
	@clang-format --dry-run -Werror $(FORMATTED) </dev/null
	@shellcheck .ci/run $(call find,$(IN),*.sh) $(call find,$(IN),*.bash)
	@$(if $(PYTHON_FILES),flake8 --max-line-length 100 $(PYTHON_FILES))
	@$(if $(PYTHON_SOURCES),mypy --strict --cache-dir $(BUILD)/mypy $(PYTHON_SOURCES))
	+@$(SUBMAKE) --keep-going tidy
	@echo "Lint is clean."

tidy: $(TIDY_STAMPS)

# Depending on the object makes the compiler's -Werror check part of lint, and tracks headers.
$(BUILD)/lint/%.c.ok: %.c $(BUILD)/%.o .clang-tidy
	@mkdir -p $(@D)
	@clang-tidy --quiet $< -- $(LANGUAGE) >$@.log 2>&1 || { cat $@.log; exit 1; }
	@mv $@.log $@

format:
	@clang-format -i $(FORMATTED)
