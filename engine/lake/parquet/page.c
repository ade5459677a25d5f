#include "engine/lake/parquet/page.h"

#include "engine/lake/thrift.h"

#include <libdeflate.h>

static size_t read_size(tn_cursor *in, tn_thrift_field field) {
    int32_t size = tn_thrift_i32(in, field);
    if (size < 0)
        tn_cursor_fail(in);
    return (size_t)MAX(size, 0);
}

static void read_v1_header(tn_cursor *in, tn_thrift_field outer, tn_parquet_page *page) {
    for (tn_thrift_field field = tn_thrift_enter(in, outer); tn_thrift_next(in, &field);) {
        if (field.id == TN_V1_VALUES)
            page->n_values = read_size(in, field);
        else if (field.id == TN_V1_ENCODING)
            page->encoding = tn_thrift_i32(in, field);
        else if (field.id == TN_V1_DEFINITION_ENCODING && outer.id == TN_HEADER_DATA)
            page->level_encoding = tn_thrift_i32(in, field);
        else
            tn_thrift_skip(in, field);
    }
}

static void read_v2_header(tn_cursor *in, tn_thrift_field outer, tn_parquet_page *page) {
    for (tn_thrift_field field = tn_thrift_enter(in, outer); tn_thrift_next(in, &field);) {
        if (field.id == TN_V2_VALUES)
            page->n_values = read_size(in, field);
        else if (field.id == TN_V2_ENCODING)
            page->encoding = tn_thrift_i32(in, field);
        else if (field.id == TN_V2_DEFINITION_BYTES)
            page->definition_bytes = read_size(in, field);
        else if (field.id == TN_V2_REPETITION_BYTES)
            page->repetition_bytes = read_size(in, field);
        else if (field.id == TN_V2_IS_COMPRESSED)
            page->is_compressed = tn_thrift_bool(in, field);
        else
            tn_thrift_skip(in, field);
    }
}

/* Wider than the format's 32 bits, so that an absurd claim can be named. */
static size_t read_page_bytes(tn_cursor *in, tn_thrift_field field) {
    int64_t bytes = tn_thrift_integer(in, field);
    if (bytes < 0)
        tn_cursor_fail(in);
    return (size_t)MAX(bytes, 0);
}

bool tn_page_next(tn_cursor *chunk, tn_parquet_page *page, GError **error) {
    *page = (tn_parquet_page){
        .type = TN_PAGE_INDEX, .level_encoding = TN_ENCODING_RLE, .is_compressed = true};
    if (tn_cursor_left(chunk) == 0)
        return tn_fail(error, TN_ERROR_INPUT, "damaged: the pages hold too few rows");
    size_t stored_bytes = SIZE_MAX; /* until the header gives it */
    for (tn_thrift_field field = {0}; tn_thrift_next(chunk, &field);) {
        switch (field.id) {
        case TN_HEADER_TYPE:
            page->type = tn_thrift_i32(chunk, field);
            break;
        case TN_HEADER_UNCOMPRESSED_BYTES:
            page->expanded_bytes = read_page_bytes(chunk, field);
            break;
        case TN_HEADER_COMPRESSED_BYTES:
            stored_bytes = read_page_bytes(chunk, field);
            break;
        case TN_HEADER_CRC:
            page->has_checksum = true;
            page->checksum = (uint32_t)tn_thrift_integer(chunk, field);
            break;
        case TN_HEADER_DATA:
        case TN_HEADER_DICTIONARY:
            read_v1_header(chunk, field, page);
            break;
        case TN_HEADER_DATA_V2:
            read_v2_header(chunk, field, page);
            break;
        default:
            tn_thrift_skip(chunk, field);
        }
    }
    size_t claimed_bytes = MAX(page->expanded_bytes, stored_bytes == SIZE_MAX ? 0 : stored_bytes);
    if (!chunk->failed && claimed_bytes > TN_PARQUET_MAX_PAGE_BYTES)
        return tn_fail(error, TN_ERROR_LIMIT, "expected a page of at most 1 GiB, found %zu bytes",
                       claimed_bytes);
    page->stored = tn_cursor_take(chunk, stored_bytes);
    size_t level_bytes = page->repetition_bytes + page->definition_bytes;
    if (chunk->failed || level_bytes > MIN(page->stored.n, page->expanded_bytes))
        return tn_fail(error, TN_ERROR_INPUT, "damaged: a page's header is malformed");
    return true;
}

bool tn_page_open(const tn_parquet_page *page, bool has_levels, tn_codec codec,
                  tn_decompressor *state, tn_buffer *space, tn_page_contents *contents,
                  GError **error) {
    if (page->has_checksum &&
        libdeflate_crc32(0, page->stored.data, page->stored.n) != page->checksum)
        return tn_fail(error, TN_ERROR_INPUT, "damaged: a page does not match its checksum");
    tn_cursor stored = tn_cursor_over(page->stored);
    tn_cursor_take(&stored, page->repetition_bytes);
    contents->levels = tn_cursor_take(&stored, page->definition_bytes);
    if (!tn_codec_expand(state, page->is_compressed ? codec : TN_CODEC_UNCOMPRESSED,
                         tn_cursor_take(&stored, tn_cursor_left(&stored)),
                         page->expanded_bytes - page->repetition_bytes - page->definition_bytes,
                         space, &contents->values, error))
        return false;
    if (page->type != TN_PAGE_DATA || !has_levels)
        return true;

    if (page->level_encoding != TN_ENCODING_RLE)
        return tn_fail(error, TN_ERROR_UNSUPPORTED,
                       "encoding %u is not supported for definition levels", page->level_encoding);
    tn_cursor expanded = tn_cursor_over(contents->values);
    contents->levels = tn_cursor_sized(&expanded);
    contents->values = tn_cursor_take(&expanded, tn_cursor_left(&expanded));
    return !expanded.failed ||
           tn_fail(error, TN_ERROR_INPUT, "damaged: a page's levels run past its end");
}
