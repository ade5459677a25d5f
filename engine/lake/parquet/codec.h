/* engine/lake/parquet/codec.h: page compression. */
#pragma once
#include "engine/lake/parquet/expansion.h"
#include "engine/lake/parquet/format.h"

/* The libraries' reusable state, for one thread. A zeroed one is ready. */
typedef struct {
    struct ZSTD_DCtx_s *zstd;
    struct libdeflate_decompressor *gzip;
    tn_expansion expansion;
} tn_decompressor;

void tn_decompressor_clear(tn_decompressor *state);

/* The data must expand to exactly `bytes`. The result is in `space`, or is the input itself. */
bool tn_codec_expand(tn_decompressor *state, tn_codec codec, tn_bytes input, size_t bytes,
                     tn_buffer *space, tn_bytes *output, GError **error);

/* Replaces the contents of `out`. For snappy, zstd and no compression. */
void tn_codec_compress(tn_codec codec, const GString *input, GString *out);
