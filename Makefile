# `make` builds build/tarn. docs/development.md lists the other targets.

BUILD ?= build
TARN_DATA ?= ../shared
JOBS ?= $(shell nproc)
MAKEFLAGS += --no-print-directory
# Targets that install packages build in a second make, which then finds the libraries.
SUBMAKE = $(MAKE) $(if $(findstring -j,$(MAKEFLAGS)),,-j$(JOBS))

PACKAGES := gio-2.0 gmodule-no-export-2.0 gsl libcjson jansson libcurl libedit snappy libzstd \
	liblz4 libdeflate libbrotlidec libxxhash libpcre2-8
LIBRARY_INCLUDES := $(patsubst -I%,-isystem %,$(filter-out -I/usr/include, \
	$(shell pkg-config --cflags-only-I $(PACKAGES) 2>/dev/null)))
LDLIBS := $(shell pkg-config --libs $(PACKAGES) 2>/dev/null) -lpg_query -lcsv -lglpk -lmurmurhash -lm
# Loading these as shared objects would take half the time of a small query. Set it empty to do so.
STATIC_LDLIBS ?= $(if $(SANITIZE),,-static-libgcc -Wl,-Bstatic -lpg_query -lgsl -lgslcblas -lsnappy \
	-lstdc++ -lglpk -lltdl -lgmp -lamd -lcolamd -lsuitesparseconfig -lz -ledit -ltinfo -lbsd -lmd \
	-Wl,-Bdynamic)
TEST_LDLIBS := -lcriterion -lsqlite3 -lmicrohttpd

LANGUAGE := -std=c11 -D_GNU_SOURCE -I. -Iinclude $(LIBRARY_INCLUDES)
WARNINGS := -Wall -Wextra -Werror -Wshadow -Wstrict-prototypes -Wmissing-prototypes -Wvla
# Unlike gcc, clang also warns of a nested initializer that leaves members zero.
WARNINGS += $(if $(findstring clang,$(CC)),-Wno-missing-field-initializers)
OPTIMIZE ?= -O2
# Fused multiply-adds would make estimates and simulated times differ between machines.
COMPILE = $(CC) $(LANGUAGE) $(WARNINGS) $(OPTIMIZE) -g1 -ffp-contract=off -pthread $(SANITIZE) $(CFLAGS)
LINK = $(CC) -pthread -Wl,--as-needed $(SANITIZE) $(LDFLAGS)

find = $(sort $(shell find $(wildcard $1) -name '$2'))
objects = $(patsubst %.c,$(BUILD)/%.o,$(call find,$1,*.c))
LIBRARY_FOLDERS := base vector model engine sim bench
LIBRARY_OBJECTS := $(call objects,$(LIBRARY_FOLDERS))
CLI_OBJECTS := $(call objects,cli)
TEST_OBJECTS := $(filter-out $(call objects,tests/races) %/fuzz/main.o %/fuzz/mutator.o,$(call objects,tests))

.PHONY: all demo test run-tests test-sanitized libraries clean
.DELETE_ON_ERROR:

all: $(BUILD)/tarn

# gcc 12 vectorizes the kernels' loops only at -O3.
$(BUILD)/vector/%.o $(BUILD)/engine/%.o $(BUILD)/bench/truth/%.o: OPTIMIZE = -O3
$(BUILD)/model/estimators/tarn/%.o: OPTIMIZE = -O3
$(BUILD)/tests/%.o: OPTIMIZE = -O0

$(BUILD)/bench/report/embedded.o: $(wildcard plots/*)

libraries:
	@pkg-config --print-errors --short-errors --exists $(PACKAGES) || \
		{ echo "scripts/install-packages.sh build installs what Tarn needs." >&2; exit 1; }

$(BUILD)/%.o: %.c | libraries
	@mkdir -p $(@D)
	@echo "CC $<"
	@$(COMPILE) -MMD -MP -c $< -o $@

$(BUILD)/libtarn.a: $(LIBRARY_OBJECTS)
	@rm -f $@
	@$(AR) qcsT $@ $^

$(BUILD)/tarn: $(CLI_OBJECTS) $(BUILD)/libtarn.a
	@$(LINK) $^ $(STATIC_LDLIBS) $(LDLIBS) -o $@

$(BUILD)/tarn-tests: $(TEST_OBJECTS) $(BUILD)/libtarn.a
	@$(LINK) $^ $(LDLIBS) $(TEST_LDLIBS) -o $@

demo:
	@scripts/install-packages.sh build
	+@$(SUBMAKE) all
	$(BUILD)/tarn generate -o build/retail
	$(BUILD)/tarn study scenarios/demo.json -o build/demo

test:
	@scripts/install-packages.sh build ranks test
	+@$(SUBMAKE) run-tests

# Criterion reports a leak only through abort_on_error. GLib hides leaks without G_SLICE.
run-tests: $(BUILD)/tarn $(BUILD)/tarn.1 $(BUILD)/tarn-tests
	@TARN=$(abspath $(BUILD)/tarn) TARN_DATA=$(abspath $(TARN_DATA)) \
		ASAN_OPTIONS=abort_on_error=1 UBSAN_OPTIONS=print_stacktrace=1 G_SLICE=always-malloc \
		$(BUILD)/tarn-tests --jobs $(JOBS) $(if $(ONLY),--filter '$(ONLY)')

test-sanitized:
	+@$(SUBMAKE) run-tests BUILD=$(BUILD)/sanitized OPTIMIZE=-O1 \
		SANITIZE='-fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer'

clean:
	rm -rf $(BUILD)

include rank/rank.mk packaging/packaging.mk paper/paper.mk scripts/lint.mk
include $(wildcard benchmarks/*.mk tests/*.mk)
-include $(patsubst %.o,%.d,$(LIBRARY_OBJECTS) $(CLI_OBJECTS) $(TEST_OBJECTS))
