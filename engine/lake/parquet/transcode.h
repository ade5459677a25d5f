/* engine/lake/parquet/transcode.h: rewrites a page's values from the delta and split encodings as
 * plain ones, so that one decoder serves all. Source: Encodings.md in apache/parquet-format. */
#pragma once
#include "engine/lake/parquet/expansion.h"
#include "engine/lake/parquet/schema.h"

/* The buffers start zeroed. */
typedef struct {
    tn_expansion *expansion;
    tn_buffer plain, lengths, prefix_lengths;
} tn_transcoder;

void tn_transcoder_clear(tn_transcoder *transcoder);

/* Replaces `values`, which must be padded and hold at most max_values, by a view that lasts until
 * the next call. */
bool tn_transcode_to_plain(tn_transcoder *transcoder, const tn_parquet_field *field,
                           tn_encoding encoding, size_t max_values, tn_bytes *values,
                           GError **error);
