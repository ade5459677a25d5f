# tarn-rank is built wherever Open MPI is installed. Nothing else needs it.

MPI_LDLIBS := $(shell pkg-config --libs ompi-c 2>/dev/null)
RANK_PROGRAM := $(if $(MPI_LDLIBS),$(BUILD)/tarn-rank)
RANK_OBJECTS := $(call objects,rank)

$(BUILD)/rank/%.o $(BUILD)/lint/rank/%.ok: LANGUAGE += \
	$(patsubst -I%,-isystem %,$(shell pkg-config --cflags-only-I ompi-c))

$(BUILD)/tarn-rank: $(RANK_OBJECTS) $(BUILD)/libtarn.a
	@$(LINK) $^ $(LDLIBS) $(MPI_LDLIBS) -o $@

all run-tests: $(RANK_PROGRAM)

-include $(RANK_OBJECTS:.o=.d)
