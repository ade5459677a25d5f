/* engine/lake/parquet/page.h: the pages of a column chunk. */
#pragma once
#include "engine/lake/parquet/codec.h"

typedef struct {
    tn_page_type type;
    size_t n_values; /* NULLs included */
    tn_encoding encoding, level_encoding;
    tn_bytes stored;
    size_t expanded_bytes;
    bool has_checksum;
    uint32_t checksum;
    /* Version 2 keeps its levels uncompressed, before the values. */
    size_t repetition_bytes, definition_bytes;
    bool is_compressed;
} tn_parquet_page;

/* Reads a header and moves past its page, which it neither checks nor expands. */
bool tn_page_next(tn_cursor *chunk, tn_parquet_page *page, GError **error);

typedef struct {
    tn_bytes levels, values;
} tn_page_contents;

/* Verifies the checksum and expands the page, into `space` if it is compressed. */
bool tn_page_open(const tn_parquet_page *page, bool has_levels, tn_codec codec,
                  tn_decompressor *state, tn_buffer *space, tn_page_contents *contents,
                  GError **error);
