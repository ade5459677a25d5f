# `make test-manual` runs every command of the manual. PAGES picks some pages.

.PHONY: test-manual

test-manual:
	@scripts/install-packages.sh build ranks test
	+@$(SUBMAKE) all
	@python3 tests/docs/manual.py $(BUILD) $(PAGES)
