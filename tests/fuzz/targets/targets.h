/* tests/fuzz/targets/targets.h: each way for bytes to enter Tarn, as a function of those bytes.
 *
 * An input is one file, or several as `head` prints them, each after a line "==> PATH <==". What
 * precedes the first such line is the file of the target's first reader. Every reader whose file
 * is there runs, and may find the other files beside it. Not thread-safe. */
#pragma once
#include "base/error.h"

#include <stdint.h>

/* May fail with an error, but must not crash, leak or hang. */
typedef bool tn_fuzz_read(const char *folder, const char *path, GError **error);

typedef struct {
    const char *file;
    tn_fuzz_read *read;
} tn_fuzz_reader;

typedef struct {
    const char *name;
    const tn_fuzz_reader *readers; /* ends with a zeroed one */
} tn_fuzz_target;

/* Ends with a zeroed one. */
extern const tn_fuzz_target tn_fuzz_targets[];

/* Replaces a scratch folder by the input's files, and reads them. */
bool tn_fuzz_feed(const tn_fuzz_target *target, const char *folder, const uint8_t *input,
                  size_t bytes, GError **error);

/* Adds a file that the fuzzer cannot change. */
void tn_fuzz_put(const char *folder, const char *name, const char *text);
