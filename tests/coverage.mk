# `make coverage` runs the tests and gives the share of each folder's lines that they reach. It fails
# if a folder of MUST_BE_COVERED is below the floor.

COVERAGE_BUILD = $(BUILD)/coverage
COVERAGE_FLOOR := 90
MUST_BE_COVERED := model sim engine

.PHONY: coverage

# Threads share the counters, so without atomic updates gcov derives counts that never occurred.
coverage:
	@scripts/install-packages.sh build ranks test coverage
	@mkdir -p $(COVERAGE_BUILD) && find $(COVERAGE_BUILD) -name '*.gcda' -delete
	+@$(SUBMAKE) run-tests BUILD=$(COVERAGE_BUILD) OPTIMIZE=-Og \
		SANITIZE='--coverage -fprofile-update=atomic'
	@gcovr -j $(JOBS) --root . --exclude tests/ --gcov-exclude '.*tests.*' $(COVERAGE_BUILD) \
		--txt $(COVERAGE_BUILD)/lines.txt --json-summary $(COVERAGE_BUILD)/summary.json
	@scripts/coverage.py $(COVERAGE_BUILD)/summary.json $(COVERAGE_FLOOR) $(MUST_BE_COVERED)
	@echo "$(COVERAGE_BUILD)/lines.txt lists the lines that no test reaches."
