# `make install`, `uninstall`, `dist` and `deb`. docs/install.md says what each gives.

PREFIX ?= /usr/local
VERSION := $(shell sed -n 's/.*TN_VERSION "\(.*\)"/\1/p' base/version.h)
# A path as one word for the shell, which would then leave a ~ as it is.
quoted = '$(subst ','\'',$(patsubst ~/%,$(HOME)/%,$1))'
ABSOLUTE_PREFIX = $(shell realpath -ms $(call quoted,$(PREFIX)/))
INSTALLED = $(call quoted,$(DESTDIR)$(ABSOLUTE_PREFIX))
PROGRAMS = $(BUILD)/tarn $(RANK_PROGRAM)
SHARED := README.md CONTRIBUTING.md LICENSE docs examples scenarios

.PHONY: install uninstall dist deb run-deb

$(BUILD)/tarn.1: packaging/man-page.sh packaging/tarn.1.in $(BUILD)/tarn
	@$< $(BUILD)/tarn >$@

install: $(PROGRAMS) $(BUILD)/tarn.1
	install -D -t $(INSTALLED)/bin $(PROGRAMS)
	install -D -m 644 -t $(INSTALLED)/include/tarn include/tarn/*.h
	install -D -m 644 -t $(INSTALLED)/share/man/man1 $(BUILD)/tarn.1
	install -D -m 644 packaging/tarn.bash $(INSTALLED)/share/bash-completion/completions/tarn
	printf 'prefix=%s\nversion=%s\n' $(call quoted,$(ABSOLUTE_PREFIX)) $(VERSION) | \
		sed "s/[ \"'#\\\\]/\\\\&/g" | cat - packaging/tarn.pc.in | \
		install -D -m 644 /dev/stdin $(INSTALLED)/lib/pkgconfig/tarn.pc
	install -d $(INSTALLED)/share/tarn
	tar -c --mode=u=rwX,go=rX --exclude=__pycache__ $(SHARED) | \
		tar -x --no-same-owner --preserve-permissions -C $(INSTALLED)/share/tarn

# File by file, since a user may have saved others beside them.
uninstall:
	{ find $(SHARED) -type f -printf 'share/tarn/%p\n'; ls include/tarn/*.h; } | \
		(cd $(INSTALLED) && xargs rm -f bin/tarn bin/tarn-rank share/man/man1/tarn.1 \
		share/bash-completion/completions/tarn lib/pkgconfig/tarn.pc)
	find $(INSTALLED)/share/tarn $(INSTALLED)/include/tarn -type d -empty -delete

# Named one by one, so that a lake or a study in the source folder stays out.
SOURCES := $(SHARED) $(LIBRARY_FOLDERS) .ci .clang-format .clang-tidy .gitignore Makefile \
	benchmarks cli include packaging paper plots rank scripts tests

dist:
	@mkdir -p $(BUILD)
	tar -czf $(BUILD)/tarn-$(VERSION).tar.gz --sort=name --owner=0 --group=0 --numeric-owner \
		--exclude=__pycache__ --transform='s|^|tarn-$(VERSION)/|S' $(SOURCES)

deb:
	@scripts/install-packages.sh build ranks deb
	+@$(SUBMAKE) run-deb

# The package's tarn is linked again, to shared libraries alone, so that their updates reach it.
run-deb: $(PROGRAMS) $(BUILD)/tarn.1
	@rm -rf $(BUILD)/deb
	+@$(MAKE) --silent install DESTDIR='$(abspath $(BUILD))/deb/root' PREFIX=/usr
	@$(LINK) $(CLI_OBJECTS) $(BUILD)/libtarn.a $(LDLIBS) -o $(BUILD)/deb/root/usr/bin/tarn
	@packaging/deb.sh $(BUILD)/deb $(VERSION) $(BUILD)
