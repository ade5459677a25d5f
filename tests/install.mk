# `make test-install` runs the demo study from a package and from an installed clone, with their
# sources gone. `make test-clean-root` does so in new Debian roots. It needs root, and MIRROR if
# debootstrap's own is out of reach.

CLANG ?= clang

.PHONY: test-install test-clean-root

test-install: dist
	@scripts/install-packages.sh build ranks test deb test-install
	@tests/install/without-sources.sh $(BUILD)/tarn-$(VERSION).tar.gz '$(CC)' '$(CLANG)'

test-clean-root: dist
	@scripts/install-packages.sh test-clean-root
	@unshare --mount --pid --fork tests/install/clean-root.sh $(BUILD)/tarn-$(VERSION).tar.gz $(MIRROR)
