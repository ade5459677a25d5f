#include "engine/lake/parquet/column.h"

#include "engine/lake/gather.h"
#include "engine/lake/parquet/rle.h"
#include "engine/lake/parquet/spread.h"
#include "engine/lake/parquet/transcode.h"
#include "vector/simd.h"

enum { WINDOW_ROOM = TN_BATCH_ROWS + TN_UNPACK_GROUP };

/* Booleans are read as codes into a dictionary of these. */
static const uint8_t TRUTH_VALUES[TN_BUFFER_PADDING] = {false, true};

typedef struct {
    const tn_conversion *conversion;
    tn_codec codec;
    tn_cursor unread_pages;
    size_t unread_rows;
    bool has_dictionary_page, has_entries;
    tn_parquet_page dictionary_page;
    size_t n_entries;
} chunk_state;

typedef struct {
    tn_parquet_page header;
    bool is_coded, is_open;
    size_t decoded_rows; /* how far the three streams below have come */
    tn_rle levels, codes;
    tn_cursor plain;
} page_state;

typedef struct {
    size_t start, n_rows; /* within the page */
    bool is_decoded;
    size_t n_present;
    const uint8_t *plain;
    bool has_places; /* otherwise row i is value i of `plain` */
} window_state;

struct tn_parquet_column {
    chunk_state chunk;
    page_state page;
    window_state window;

    /* For each row of the window: its code, or its place as tn_convert takes it. */
    uint32_t places[WINDOW_ROOM];
    uint8_t nulls[TN_BATCH_ROWS + TN_RLE_FLAG_SLACK]; /* valid if some row is not present */

    tn_decompressor *decompressor;
    tn_transcoder transcoder;
    tn_buffer page_space, dictionary_space, entries;
    tn_arena *page_text, *dictionary_text;
};

tn_parquet_column *tn_parquet_column_new(tn_decompressor *decompressor) {
    tn_parquet_column *column = g_new0(tn_parquet_column, 1);
    column->decompressor = decompressor;
    column->transcoder.expansion = &decompressor->expansion;
    column->page_text = tn_arena_new();
    column->dictionary_text = tn_arena_new();
    return column;
}

void tn_parquet_column_free(tn_parquet_column *column) {
    tn_transcoder_clear(&column->transcoder);
    tn_buffer_clear(&column->page_space);
    tn_buffer_clear(&column->dictionary_space);
    tn_buffer_clear(&column->entries);
    tn_arena_free(column->page_text);
    tn_arena_free(column->dictionary_text);
    g_free(column);
}

static bool fail_damaged(const char *cause, GError **error) {
    return tn_fail(error, TN_ERROR_INPUT, "damaged: %s", cause);
}

static const tn_parquet_field *field_of(const tn_parquet_column *column) {
    return column->chunk.conversion->field;
}

static bool is_data(const tn_parquet_page *page) {
    return page->type == TN_PAGE_DATA || page->type == TN_PAGE_DATA_V2;
}

static bool uses_dictionary(const tn_parquet_page *page) {
    return page->encoding == TN_ENCODING_PLAIN_DICTIONARY ||
           page->encoding == TN_ENCODING_RLE_DICTIONARY;
}

bool tn_parquet_column_start(tn_parquet_column *column, const tn_conversion *conversion,
                             tn_codec codec, tn_bytes chunk, size_t n_rows, GError **error) {
    column->chunk = (chunk_state){conversion, codec, tn_cursor_over(chunk), .unread_rows = n_rows};
    column->page = (page_state){0};
    column->window = (window_state){0};
    tn_cursor after_first = column->chunk.unread_pages;
    if (!tn_page_next(&after_first, &column->chunk.dictionary_page, error))
        return false;
    column->chunk.has_dictionary_page = column->chunk.dictionary_page.type == TN_PAGE_DICTIONARY;
    if (column->chunk.has_dictionary_page)
        column->chunk.unread_pages = after_first;
    return true;
}

static bool next_data_page(chunk_state *chunk, tn_parquet_page *page, GError **error) {
    do {
        if (!tn_page_next(&chunk->unread_pages, page, error))
            return false;
        if (page->type == TN_PAGE_DICTIONARY)
            return fail_damaged("a dictionary is not the first page of its chunk", error);
    } while (!is_data(page) || page->n_values == 0);
    if (page->n_values > chunk->unread_rows)
        return fail_damaged("the pages hold too many rows", error);
    chunk->unread_rows -= page->n_values;
    return true;
}

bool tn_parquet_column_is_fully_coded(const tn_parquet_column *column) {
    chunk_state rest = column->chunk;
    tn_parquet_page page;
    while (rest.unread_rows > 0) {
        if (!next_data_page(&rest, &page, NULL) || !uses_dictionary(&page))
            return false;
    }
    return rest.has_dictionary_page;
}

bool tn_parquet_column_next_window(tn_parquet_column *column, size_t *n_rows, GError **error) {
    page_state *page = &column->page;
    size_t start = column->window.start + column->window.n_rows;
    if (start == page->header.n_values) {
        *page = (page_state){0};
        if (!next_data_page(&column->chunk, &page->header, error))
            return false;
        page->is_coded =
            uses_dictionary(&page->header) || field_of(column)->physical == TN_PHYSICAL_BOOLEAN;
        start = 0;
    }
    column->window = (window_state){.start = start};
    *n_rows = MIN(*n_rows, page->header.n_values - start);
    return true;
}

void tn_parquet_column_set_window(tn_parquet_column *column, size_t n_rows) {
    column->window.n_rows = n_rows;
}

bool tn_parquet_column_keeps_strings(const tn_parquet_column *column) {
    /* The next page is expanded over an earlier one, which may have been plain. */
    return column->window.start + column->window.n_rows < column->page.header.n_values;
}

/* Notes where the next n byte arrays start, counting from the cursor. */
static bool find_byte_arrays(tn_cursor *plain, size_t n, uint32_t *offsets) {
    const uint8_t *start = plain->at;
    size_t offset = 0, left = tn_cursor_left(plain);
    for (size_t i = 0; i < n && offset <= left; i++) {
        offsets[i] = (uint32_t)offset;
        offset += sizeof(uint32_t) + tn_load_u32(start + offset);
    }
    tn_cursor_take(plain, offset);
    return !plain->failed;
}

/* Moves past n plain values. Byte arrays get offsets. */
static bool take_plain(const tn_parquet_field *field, tn_cursor *plain, size_t n,
                       uint32_t *offsets) {
    if (field->physical == TN_PHYSICAL_BYTE_ARRAY)
        return find_byte_arrays(plain, n, offsets);
    tn_cursor_take(plain, n * field->width);
    return !plain->failed;
}

static bool convert_entries(tn_parquet_column *column, tn_bytes values, size_t n, GError **error) {
    const tn_conversion *conversion = column->chunk.conversion;
    size_t value_bytes = conversion->value_bytes;
    if (n > values.n)
        return fail_damaged("a dictionary has too few values", error);
    bool is_in_place = values.data == column->entries.data;
    if (!tn_expansion_reserve(&column->decompressor->expansion, &column->entries,
                              (n + 1) * value_bytes, error))
        return false;
    if (is_in_place)
        values.data = column->entries.data;
    tn_arena_reset(column->dictionary_text);
    tn_cursor plain = tn_cursor_over(values);
    uint32_t offsets[TN_BATCH_ROWS];
    bool has_offsets = conversion->field->physical == TN_PHYSICAL_BYTE_ARRAY;
    for (size_t done = 0; done < n; done += TN_BATCH_ROWS) {
        size_t step = MIN(n - done, TN_BATCH_ROWS);
        const uint8_t *start = plain.at;
        if (!take_plain(conversion->field, &plain, step, offsets))
            return fail_damaged("a dictionary has too few values", error);
        if (!tn_convert(conversion, start, has_offsets ? offsets : NULL, step,
                        column->entries.data + done * value_bytes, column->dictionary_text, error))
            return false;
    }
    memset(column->entries.data + n * value_bytes, 0, value_bytes);
    column->chunk.n_entries = n;
    column->chunk.has_entries = true;
    return true;
}

static bool load_entries(tn_parquet_column *column, GError **error) {
    chunk_state *chunk = &column->chunk;
    if (chunk->has_entries)
        return true;
    if (field_of(column)->physical == TN_PHYSICAL_BOOLEAN) {
        if (chunk->has_dictionary_page)
            return tn_fail(error, TN_ERROR_UNSUPPORTED,
                           "a dictionary of booleans is not supported");
        return convert_entries(column, (tn_bytes){TRUTH_VALUES, 2}, 2, error);
    }
    if (!chunk->has_dictionary_page)
        return convert_entries(column, (tn_bytes){0}, 0, error);
    const tn_parquet_page *page = &chunk->dictionary_page;
    if (page->encoding != TN_ENCODING_PLAIN && !uses_dictionary(page))
        return fail_damaged("a dictionary is not plain", error);
    /* Entries that need no conversion are expanded where they will lie. */
    tn_buffer *space =
        chunk->conversion->route == TN_ROUTE_COPY ? &column->entries : &column->dictionary_space;
    tn_page_contents contents;
    return tn_page_open(page, false, chunk->codec, column->decompressor, space, &contents, error) &&
           convert_entries(column, contents.values, page->n_values, error);
}

bool tn_parquet_column_dictionary(tn_parquet_column *column, tn_dictionary *dictionary,
                                  GError **error) {
    if (!load_entries(column, error))
        return false;
    *dictionary = (tn_dictionary){
        .entries = {.type = column->chunk.conversion->type, .data = column->entries.data},
        .n_entries = column->chunk.n_entries,
    };
    return true;
}

static bool open_codes(page_state *page, tn_bytes values, GError **error) {
    tn_cursor in = tn_cursor_over(values);
    if (uses_dictionary(&page->header)) {
        unsigned width = tn_cursor_byte(&in);
        page->codes = tn_rle_over(tn_cursor_take(&in, tn_cursor_left(&in)), width);
        return width <= TN_RLE_MAX_WIDTH || fail_damaged("dictionary codes are too wide", error);
    }
    if (page->header.encoding == TN_ENCODING_RLE)
        page->codes = tn_rle_over(tn_cursor_sized(&in), 1);
    else if (page->header.encoding == TN_ENCODING_PLAIN)
        page->codes = tn_rle_over_bits(values);
    else
        return fail_damaged("booleans have an encoding of another type", error);
    return true;
}

static bool open_page(tn_parquet_column *column, GError **error) {
    page_state *page = &column->page;
    const tn_parquet_field *field = field_of(column);
    tn_page_contents contents;
    if (!tn_page_open(&page->header, field->defined_level > 0, column->chunk.codec,
                      column->decompressor, &column->page_space, &contents, error))
        return false;
    page->is_open = true;
    page->levels = tn_rle_over(contents.levels, tn_rle_width(field->defined_level));
    if (page->is_coded)
        return load_entries(column, error) && open_codes(page, contents.values, error);
    tn_arena_reset(column->page_text);
    if (!tn_transcode_to_plain(&column->transcoder, field, page->header.encoding,
                               page->header.n_values, &contents.values, error))
        return false;
    page->plain = tn_cursor_over(contents.values);
    return true;
}

TN_SIMD static size_t flag_nulls(const uint32_t *restrict levels, size_t n, uint32_t defined_level,
                                 uint8_t *restrict nulls) {
    uint32_t n_nulls = 0;
    for (size_t i = 0; i < n; i++) {
        nulls[i] = levels[i] != defined_level;
        n_nulls += nulls[i];
    }
    return n_nulls;
}

TN_SIMD static size_t count_flags(const uint8_t *flags, size_t n) {
    uint16_t count = 0;
    for (size_t i = 0; i < n; i++)
        count += flags[i];
    return count;
}

static bool read_levels(tn_parquet_column *column, size_t n_rows, size_t *n_present) {
    uint32_t defined_level = field_of(column)->defined_level, levels[WINDOW_ROOM];
    *n_present = n_rows;
    if (defined_level == 0 || tn_rle_skip_if_repeated(&column->page.levels, n_rows, defined_level))
        return true;
    if (defined_level == 1) {
        bool ok = tn_rle_read_zeros(&column->page.levels, n_rows, column->nulls);
        *n_present -= count_flags(column->nulls, n_rows);
        return ok;
    }
    if (!tn_rle_read(&column->page.levels, n_rows, levels))
        return false;
    *n_present -= flag_nulls(levels, n_rows, defined_level, column->nulls);
    return true;
}

static bool skip_to_window(tn_parquet_column *column) {
    page_state *page = &column->page;
    while (page->decoded_rows < column->window.start) {
        size_t n_rows = MIN(column->window.start - page->decoded_rows, TN_BATCH_ROWS), n_present;
        if (!read_levels(column, n_rows, &n_present))
            return false;
        if (page->is_coded ? !tn_rle_skip(&page->codes, n_present)
                           : !take_plain(field_of(column), &page->plain, n_present, column->places))
            return false;
        page->decoded_rows += n_rows;
    }
    return true;
}

TN_SIMD_WIDE static uint32_t largest(const uint32_t *values, size_t n) {
    uint32_t max = 0;
    for (size_t i = 0; i < n; i++)
        max = MAX(max, values[i]);
    return max;
}

static bool decode_values(tn_parquet_column *column) {
    window_state *window = &column->window;
    page_state *page = &column->page;
    size_t n = window->n_present;
    bool has_nulls = n < window->n_rows;
    uint32_t dense_space[WINDOW_ROOM], *dense = has_nulls ? dense_space : column->places;
    uint32_t null_place = 0;
    bool has_dense = page->is_coded || field_of(column)->physical == TN_PHYSICAL_BYTE_ARRAY;
    window->plain = page->plain.at;
    window->has_places = has_dense || has_nulls;
    if (page->is_coded) {
        null_place = (uint32_t)column->chunk.n_entries;
        if (!tn_rle_read(&page->codes, n, dense) || (n > 0 && largest(dense, n) >= null_place))
            return false;
    } else if (!take_plain(field_of(column), &page->plain, n, dense)) {
        return false;
    }
    if (has_nulls)
        tn_spread(has_dense ? dense_space : NULL, column->nulls, window->n_rows, null_place,
                  column->places);
    return true;
}

static bool decode_window(tn_parquet_column *column, GError **error) {
    window_state *window = &column->window;
    if (window->is_decoded)
        return true;
    if (!column->page.is_open && !open_page(column, error))
        return false;
    if (!skip_to_window(column) || !read_levels(column, window->n_rows, &window->n_present) ||
        !decode_values(column))
        return fail_damaged("a page has too few values, or codes outside its dictionary", error);
    column->page.decoded_rows += window->n_rows;
    window->is_decoded = true;
    return true;
}

bool tn_parquet_column_codes(tn_parquet_column *column, const uint32_t **codes, GError **error) {
    *codes = column->page.is_coded ? column->places : NULL;
    return !*codes || decode_window(column, error);
}

bool tn_parquet_column_read(tn_parquet_column *column, tn_selection rows, tn_vector *out,
                            GError **error) {
    if (!decode_window(column, error))
        return false;
    const window_state *window = &column->window;
    const tn_conversion *conversion = column->chunk.conversion;
    if (window->n_present < window->n_rows)
        tn_gather_values(column->nulls, 1, rows.rows, rows.n, out->nulls);
    else
        out->nulls = NULL;
    if (window->n_present == 0) {
        memset(out->data, 0, rows.n * conversion->value_bytes);
        return true;
    }

    uint32_t selected[TN_BATCH_ROWS];
    const uint32_t *places = window->has_places ? column->places : rows.rows;
    if (window->has_places && rows.rows) {
        tn_gather_values((const uint8_t *)places, sizeof *places, rows.rows, rows.n, selected);
        places = selected;
    }
    if (!column->page.is_coded)
        return tn_convert(conversion, window->plain, places, rows.n, out->data, column->page_text,
                          error);
    tn_gather_values(column->entries.data, conversion->value_bytes, places, rows.n, out->data);
    return true;
}
