# tarn-rank is built wherever Open MPI is installed. Nothing else needs it.

MPI_LDLIBS := $(shell pkg-config --libs ompi-c 2>/dev/null)
RANK_PROGRAM := $(if $(MPI_LDLIBS),$(BUILD)/tarn-rank)
RANK_OBJECTS := $(call objects,rank)

$(BUILD)/rank/%.o $(BUILD)/lint/rank/%.ok: LANGUAGE += \
	$(patsubst -I%,-isystem %,$(shell pkg-config --cflags-only-I ompi-c))

# Processes whose sources differ here may not understand each other, and so refuse each other.
RANK_SOURCES := $(call find,base vector model engine include/tarn rank,*.[ch])
$(BUILD)/engine/ranks/build_name.o: $(RANK_SOURCES)
$(BUILD)/engine/ranks/build_name.o $(BUILD)/lint/engine/ranks/build_name%: LANGUAGE += \
	-DTN_SOURCE_DIGEST='"$(shell cat $(RANK_SOURCES) | sha256sum | cut -c1-12)"'

$(BUILD)/tarn-rank: $(RANK_OBJECTS) $(BUILD)/libtarn.a
	@$(LINK) $^ $(LDLIBS) $(MPI_LDLIBS) -o $@

all run-tests: $(RANK_PROGRAM)

-include $(RANK_OBJECTS:.o=.d)
