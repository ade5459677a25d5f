# `make fuzz TARGET=parquet` feeds one reader random input, under ASan and UBSan. It needs clang.

FUZZ_CC ?= clang
FUZZ_SECONDS ?= 600
FUZZ_BUILD = $(BUILD)/fuzz
FUZZ_OBJECTS := $(BUILD)/tests/fuzz/main.o $(BUILD)/tests/fuzz/mutator.o $(call objects,tests/fuzz/targets)
FUZZ_TARGETS := $(notdir $(wildcard tests/fuzz/cases/*))

.PHONY: fuzzer fuzz fuzz-replay

# See tests/fuzz/targets/stand_ins.h.
$(BUILD)/tarn-fuzz $(BUILD)/tarn-tests: private LDLIBS += \
	$(patsubst %,-Xlinker --wrap=%,tn_child_start tn_child_ask tn_child_free tn_http_run)

# Should an input still get as far as starting a program or loading code, that is a finding.
FUZZ_FORBIDDEN := execv g_spawn_sync g_spawn_async_with_fds g_subprocess_launcher_new \
	g_module_open g_module_open_full

$(BUILD)/tarn-fuzz: $(FUZZ_OBJECTS) $(BUILD)/libtarn.a
	@$(LINK) -fsanitize=fuzzer $^ $(LDLIBS) -o $@ \
		$(foreach name,$(FUZZ_FORBIDDEN),-Wl,--wrap=$(name),--defsym=__wrap_$(name)=tn_fuzz_forbid)

fuzzer:
	@scripts/install-packages.sh build fuzz
	+@$(SUBMAKE) $(FUZZ_BUILD)/tarn-fuzz BUILD=$(FUZZ_BUILD) CC='$(FUZZ_CC)' OPTIMIZE=-O1 \
		SANITIZE='-fsanitize=fuzzer-no-link,address,undefined -fno-sanitize-recover=all'

# A changed path in a table's metadata can be any URL, so the fuzzer gets no network.
fuzz: fuzzer
	@mkdir -p $(FUZZ_BUILD)/corpus/$(TARGET)
	FUZZ_TARGET=$(TARGET) G_SLICE=always-malloc unshare --map-root-user --net \
		$(FUZZ_BUILD)/tarn-fuzz -max_total_time=$(FUZZ_SECONDS) -max_len=16384 -timeout=20 \
		-artifact_prefix=$(FUZZ_BUILD)/$(TARGET)- $(FUZZ_BUILD)/corpus/$(TARGET) \
		tests/fuzz/cases/$(TARGET)

fuzz-replay: fuzzer
	@for target in $(FUZZ_TARGETS); do \
		echo "REPLAY $$target"; \
		FUZZ_TARGET=$$target G_SLICE=always-malloc $(FUZZ_BUILD)/tarn-fuzz -timeout=60 \
			tests/fuzz/cases/$$target/* 2>$(FUZZ_BUILD)/replay.log || \
			{ cat $(FUZZ_BUILD)/replay.log; exit 1; }; \
	done

-include $(FUZZ_OBJECTS:.o=.d)
