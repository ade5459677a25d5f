/* engine/lake/iceberg/expand.h: decompresses metadata, which does not say how long it will be. */
#pragma once
#include "engine/lake/bytes.h"

typedef enum {
    TN_STREAM_PLAIN,
    TN_STREAM_DEFLATE,
    TN_STREAM_SNAPPY_CRC, /* followed by the big-endian CRC-32 of the result, as in Avro */
    TN_STREAM_ZSTD,
    TN_STREAM_GZIP,
} tn_stream_codec;

/* For one file. A zeroed one is ready. */
typedef struct {
    tn_buffer space;
    struct libdeflate_decompressor *deflate;
    uint64_t stored_bytes, expanded_bytes; /* so far */
} tn_expander;

void tn_expander_clear(tn_expander *expander);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(tn_expander, tn_expander_clear)

/* The output, of at most 256 MiB, lasts until the next call. */
bool tn_expander_run(tn_expander *expander, tn_stream_codec codec, tn_bytes input, tn_bytes *output,
                     GError **error);
