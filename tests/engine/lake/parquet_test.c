#include "base/random.h"
#include "engine/lake/parquet/page.h"
#include "engine/lake/parquet/rle.h"
#include "engine/lake/parquet/statistics.h"
#include "engine/lake/parquet/transcode.h"
#include "tests/engine/lake/lakes.h"

#include <libdeflate.h>
#include <lz4.h>

#define BYTES(literal) padded(literal, sizeof(literal) - 1)

static tn_bytes padded(const void *data, size_t n) {
    return (tn_bytes){memcpy(tn_arena_alloc(tn_test_arena(), n + TN_BUFFER_PADDING, 1), data, n),
                      n};
}

static void assert_bytes(tn_bytes found, tn_bytes expected) {
    cr_assert_eq(found.n, expected.n);
    cr_assert_arr_eq(found.data, expected.data, expected.n);
}

Test(lake_parquet, every_type_survives_writing_and_reading) {
    static const char ROWS[] =
        "true|-128|-32768|-2147483648|-9223372036854775808|1.5|-0.1|-9999999.99|0.001|-"
        "99999999999999999999999999999999999.999|0001-01-01|00:00:00|1969-12-31 "
        "23:59:59.999999|twelve bytes\n"
        "NULL|NULL|NULL|NULL|NULL|NULL|NULL|NULL|NULL|NULL|NULL|NULL|NULL|NULL\n"
        "false|127|32767|2147483647|9223372036854775807|-2.25|NaN|0.01|999999999999999.999|1.000|"
        "9999-12-31|23:59:59|2024-02-29 12:00:00|thirteen bytes\n";
    for (tn_parquet_compression codec = 0; codec <= TN_PARQUET_UNCOMPRESSED; codec++) {
        tn_lakes_write_parquet(
            "t.parquet",
            "a BOOLEAN; b TINYINT; c SMALLINT; d INTEGER; e BIGINT; f REAL; g DOUBLE; h "
            "DECIMAL(9,2); "
            "i DECIMAL(18,3); j DECIMAL(38,3); k DATE; l TIME; m TIMESTAMP; n VARCHAR",
            ROWS, (tn_parquet_options){.compression = codec});
        tn_lakes_expect(TN_LAKES_SCAN("SELECT * FROM t"), ROWS);
    }
}

Test(lake_parquet, an_unfinished_file_leaves_nothing) {
    tn_column column = {"a", .type = TN_TYPE(BIGINT)};
    tn_parquet_writer *writer = tn_parquet_writer_new(tn_lakes_path("t.parquet"), &column, 1,
                                                      (tn_parquet_options){0}, NULL);
    tn_vector values = {column.type, .i64 = &(int64_t){0}, .nulls = &(uint8_t){1}};
    g_autoptr(GError) error = NULL;
    cr_assert_not(tn_parquet_writer_append(writer, &(tn_batch){1, 1, &values}, &error));
    tn_test_assert_contains(error->message, "column \"a\": found NULL");
    tn_parquet_writer_free(writer);
    g_autoptr(GDir) folder = g_dir_open(tn_lakes_root(), 0, NULL);
    cr_assert_null(g_dir_read_name(folder));
}

/* Oracle: the sizes in a file that DuckDB wrote with Zstandard, of three columns of padded text. */
Test(lake_parquet, large_pages_that_shrink_well_are_within_the_limit) {
    tn_expansion expansion = {.fetched_bytes = 48000};
    tn_buffer pages[4] = {0};
    for (size_t i = 0; i < 3; i++)
        cr_expect(tn_expansion_reserve(&expansion, &pages[i], 110000000, NULL));
    cr_expect_not(tn_expansion_reserve(&expansion, &pages[3], TN_PARQUET_MAX_PAGE_BYTES, NULL));
    for (size_t i = 0; i < G_N_ELEMENTS(pages); i++)
        tn_buffer_clear(&pages[i]);
}

/* Oracle: one bit at a time. */
Test(lake_parquet, both_unpackers_agree_with_single_bits_at_every_width) {
    enum { N_GROUPS = 5, N = N_GROUPS * TN_UNPACK_GROUP };
    uint8_t packed[N * sizeof(uint32_t) + TN_BUFFER_PADDING];
    tn_random random = tn_random_stream(1, "bits");
    for (size_t i = 0; i < sizeof packed; i++)
        packed[i] = (uint8_t)tn_random_bits(&random);
    for (unsigned width = 0; width <= TN_RLE_MAX_WIDTH; width++) {
        uint32_t expected[N] = {0}, fast[N], portable[N];
        for (unsigned bit = 0; bit < N * width; bit++)
            expected[bit / width] |= (uint32_t)(packed[bit / 8] >> bit % 8 & 1) << bit % width;
        tn_unpack_groups(packed, width, N_GROUPS, fast);
        tn_unpack_groups_portable(packed, width, N_GROUPS, portable);
        cr_assert_arr_eq(fast, expected, sizeof expected, "width %u", width);
        cr_assert_arr_eq(portable, expected, sizeof expected, "width %u", width);
    }
}

/* Oracle for the next two: the examples in Encodings.md of apache/parquet-format. */
Test(lake_parquet, runs_decode_as_specified) {
    tn_rle rle = tn_rle_over(BYTES("\x03\x88\xC6\xFA\x06\x05"), 3);
    uint32_t values[16 + TN_UNPACK_GROUP];
    cr_assert(tn_rle_skip(&rle, 3) && tn_rle_read(&rle, 8, values));
    cr_assert_arr_eq(values, ((uint32_t[]){3, 4, 5, 6, 7, 5, 5, 5}), 8 * sizeof(uint32_t));
    cr_assert_not(tn_rle_read(&rle, 1, values));
}

static tn_bytes transcode(tn_physical_type physical, uint32_t width, tn_encoding encoding,
                          tn_bytes values) {
    tn_transcoder transcoder = {.expansion = &(tn_expansion){0}};
    bool ok = tn_transcode_to_plain(&transcoder,
                                    &(tn_parquet_field){.physical = physical, .width = width},
                                    encoding, 8, &values, NULL);
    tn_bytes plain = ok ? padded(values.data, values.n) : (tn_bytes){0};
    tn_transcoder_clear(&transcoder);
    return plain;
}

Test(lake_parquet, delta_and_split_encodings_decode_as_specified) {
    const int32_t numbers[] = {7, 5, 3, 1, 2, 3, 4, 5};
    assert_bytes(transcode(TN_PHYSICAL_INT32, 4, TN_ENCODING_DELTA_BINARY_PACKED,
                           BYTES("\x08\x01\x08\x0E\x03\x02\xC0\x3F")),
                 padded(numbers, sizeof numbers));
    cr_assert_null(transcode(TN_PHYSICAL_INT32, 4, TN_ENCODING_DELTA_BINARY_PACKED,
                             BYTES("\x08\x01\x08\x0E\x03\x02\xC0"))
                       .data);
    assert_bytes(transcode(TN_PHYSICAL_BYTE_ARRAY, 0, TN_ENCODING_DELTA_LENGTH_BYTE_ARRAY,
                           BYTES("\x08\x01\x02\x0A\x00\x00HelloWorld")),
                 BYTES("\5\0\0\0Hello\5\0\0\0World"));
    assert_bytes(transcode(TN_PHYSICAL_BYTE_ARRAY, 0, TN_ENCODING_DELTA_BYTE_ARRAY,
                           BYTES("\x08\x01\x02\x00\x04\x00\x08\x01\x02\x08\x03\0axisle")),
                 BYTES("\4\0\0\0axis\4\0\0\0axle"));
    assert_bytes(transcode(TN_PHYSICAL_FLOAT, 4, TN_ENCODING_BYTE_STREAM_SPLIT,
                           BYTES("\xAA\x00\xA3\xBB\x11\xB4\xCC\x22\xC5\xDD\x33\xD6")),
                 BYTES("\xAA\xBB\xCC\xDD\x00\x11\x22\x33\xA3\xB4\xC5\xD6"));
}

static void assert_expands(tn_codec codec, tn_bytes stored, tn_bytes expected) {
    tn_decompressor state = {0};
    g_auto(tn_buffer) space = {0};
    tn_bytes found;
    cr_assert(tn_codec_expand(&state, codec, stored, expected.n, &space, &found, NULL), "codec %u",
              codec);
    assert_bytes(found, expected);
    cr_assert_not(tn_codec_expand(&state, codec, stored, expected.n + 1, &space, &found, NULL));
    tn_decompressor_clear(&state);
}

/* Oracle: each codec's own compressor; for brotli, a stored block as in RFC 7932. */
Test(lake_parquet, codecs_expand_to_exactly_the_stated_size) {
    char stored[128] = {0, 0, 0, 5, 0, 0, 0};
    stored[7] = (char)LZ4_compress_default("hello", stored + 8, 5, 100);
    assert_expands(TN_CODEC_LZ4_RAW, padded(stored + 8, stored[7]), BYTES("hello"));
    assert_expands(TN_CODEC_LZ4, padded(stored + 8, stored[7]), BYTES("hello"));
    assert_expands(TN_CODEC_LZ4, padded(stored, 8 + stored[7]), BYTES("hello"));
    struct libdeflate_compressor *gzip = libdeflate_alloc_compressor(6);
    size_t n = libdeflate_gzip_compress(gzip, "hel", 3, stored, sizeof stored);
    n += libdeflate_gzip_compress(gzip, "lo", 2, stored + n, sizeof stored - n);
    libdeflate_free_compressor(gzip);
    assert_expands(TN_CODEC_GZIP, padded(stored, n), BYTES("hello"));
    assert_expands(TN_CODEC_BROTLI, BYTES("\x0B\x02\x80hello\x03"), BYTES("hello"));
}

Test(lake_parquet, a_version_2_page_keeps_its_levels_uncompressed) {
    /* Type 3 with 6 and 8 bytes; 3 values, plain, with 2 bytes of levels; then snappy of "abcd". */
    tn_cursor chunk =
        tn_cursor_over(BYTES("\x15\x06\x15\x0C\x15\x10\x5C\x15\x06\x35\x00\x15\x04\x15\x00\x00\x00"
                             "\x03\x02\x04\014abcd"));
    tn_parquet_page page;
    tn_page_contents contents;
    g_auto(tn_buffer) space = {0};
    cr_assert(tn_page_next(&chunk, &page, NULL) && page.n_values == 3);
    cr_assert(
        tn_page_open(&page, true, TN_CODEC_SNAPPY, &(tn_decompressor){0}, &space, &contents, NULL));
    assert_bytes(contents.levels, BYTES("\x03\x02"));
    assert_bytes(contents.values, BYTES("abcd"));
}

/* Oracle: LogicalTypes.md, by hand. */
Test(lake_parquet, physical_forms_convert_as_specified) {
    const struct {
        tn_parquet_field field;
        tn_bytes plain;
        const char *expected;
    } cases[] = {
        {{.type = TN_TYPE(TIMESTAMP), .physical = TN_PHYSICAL_INT96, .width = 12},
         BYTES("\x00\xCA\x9A\x3B\0\0\0\0\x8D\x3D\x25\0"),
         "1970-01-02 00:00:01\n"},
        {{.type = TN_TYPE(TIMESTAMP),
          .physical = TN_PHYSICAL_INT64,
          .width = 8,
          .unit = TN_TIME_NANOS},
         BYTES("\xFF\xFF\xFF\xFF\xFF\xFF\xFF\xFF"),
         "1969-12-31 23:59:59.999999\n"},
        {{.type = TN_TYPE(TIME), .physical = TN_PHYSICAL_INT32, .width = 4, .unit = TN_TIME_MILLIS},
         BYTES("\xE8\x03\0\0"),
         "00:00:01\n"},
        {{.type = tn_type_decimal(5, 2), .physical = TN_PHYSICAL_FIXED_BYTES, .width = 3},
         BYTES("\xFF\xFF\x85"),
         "-1.23\n"},
        {{.type = tn_type_decimal(25, 1), .physical = TN_PHYSICAL_BYTE_ARRAY},
         BYTES("\2\0\0\0\1\0"),
         "25.6\n"},
        {{.type = tn_type_decimal(2, 0), .physical = TN_PHYSICAL_INT32, .width = 4},
         BYTES("\x64\0\0\0"),
         NULL},
        {{.type = TN_TYPE(BIGINT), .physical = TN_PHYSICAL_INT32, .width = 4, .is_unsigned = true},
         BYTES("\xFF\xFF\xFF\xFF"),
         "4294967295\n"},
        {{.type = tn_type_decimal(20, 0),
          .physical = TN_PHYSICAL_INT64,
          .width = 8,
          .is_unsigned = true},
         BYTES("\xFF\xFF\xFF\xFF\xFF\xFF\xFF\xFF"),
         "18446744073709551615\n"},
        {{.type = TN_TYPE(FLOAT), .physical = TN_PHYSICAL_FIXED_BYTES, .width = 2},
         BYTES("\x00\xC1"),
         "-2.5\n"},
        {{.type = TN_TYPE(STRING),
          .physical = TN_PHYSICAL_FIXED_BYTES,
          .width = 16,
          .logical = TN_LOGICAL_UUID},
         BYTES("\x00\x11\x22\x33\x44\x55\x66\x77\x88\x99\xAA\xBB\xCC\xDD\xEE\xFF"),
         "00112233-4455-6677-8899-aabbccddeeff\n"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        tn_conversion conversion;
        cr_assert(tn_conversion_plan(&cases[i].field, cases[i].field.type, &conversion, NULL));
        tn_vector out = tn_vector_new(tn_test_arena(), conversion.type, 1);
        g_autoptr(GString) text = g_string_new(NULL);
        if (tn_convert(&conversion, cases[i].plain.data, &(uint32_t){0}, 1, out.data,
                       tn_test_arena(), NULL))
            tn_lakes_print(text, &(tn_batch){1, 1, &out}, NULL);
        cr_assert_str_eq(text->str, cases[i].expected ? cases[i].expected : "");
    }
}

static tn_bounds bounds_of(tn_parquet_field field, bool has_orders, tn_bytes statistics) {
    tn_parquet_footer footer = {.created_by = "",
                                .has_type_order = has_orders ? &(bool){true} : NULL};
    tn_conversion conversion;
    cr_assert(tn_conversion_plan(&field, field.type, &conversion, NULL));
    return tn_parquet_chunk_bounds(&footer, &(tn_parquet_chunk){.statistics = statistics},
                                   &conversion, tn_test_arena());
}

Test(lake_parquet, statistics_that_cannot_be_trusted_give_no_bounds) {
    tn_parquet_field text = {.type = TN_TYPE(STRING), .physical = TN_PHYSICAL_BYTE_ARRAY};
    tn_parquet_field real = {.type = TN_TYPE(FLOAT), .physical = TN_PHYSICAL_FLOAT, .width = 4};
    cr_assert(bounds_of(text, true, BYTES("\x58\1z\x18\1a\0")).has_max);
    cr_assert_not(bounds_of(text, false, BYTES("\x58\1z\x18\1a\0")).has_max, "no sort order");
    cr_assert_not(bounds_of(text, true, BYTES("\x18\1z\x18\1a\0")).has_max, "the signed pair");
    cr_assert_not(bounds_of(text, true, BYTES("\x58\1z\x18\1a\x12\0")).has_max, "truncated");
    cr_assert_not(bounds_of(text, true, BYTES("\x58\1a\x18\1z\0")).has_min, "reversed");
    cr_assert_not(bounds_of(real, true, BYTES("\x58\4\0\0\xC0\x7F\x18\4\0\0\0\0\0")).has_min,
                  "NaN");
    tn_bounds plain = bounds_of(real, false, BYTES("\x18\4\0\0\x80\x3F\x18\4\0\0\0\0\0"));
    cr_assert(plain.has_max && plain.max.real == 1 && plain.may_hide_nan);
}

static void put_element(tn_thrift_writer *list, const char *name, tn_repetition repetition,
                        int n_children) {
    tn_thrift_writer element = tn_thrift_put_struct(list, TN_THRIFT_ITEM);
    if (n_children == 0)
        tn_thrift_put_i32(&element, TN_ELEMENT_TYPE, TN_PHYSICAL_INT32);
    tn_thrift_put_i32(&element, TN_ELEMENT_REPETITION, (int32_t)repetition);
    tn_thrift_put_text(&element, TN_ELEMENT_NAME, name);
    tn_thrift_put_i32(&element, TN_ELEMENT_CHILDREN, n_children);
    tn_thrift_end(&element);
}

Test(lake_parquet, structs_flatten_and_lists_are_one_unreadable_column) {
    g_autoptr(GString) out = g_string_new(NULL);
    tn_thrift_writer list = {.out = out};
    tn_thrift_put_list(&list, TN_THRIFT_ITEM, TN_THRIFT_STRUCT, 6);
    put_element(&list, "root", TN_REPETITION_REQUIRED, 1);
    put_element(&list, "s", TN_REPETITION_OPTIONAL, 2);
    put_element(&list, "pairs", TN_REPETITION_REPEATED, 2);
    put_element(&list, "key", TN_REPETITION_REQUIRED, 0);
    put_element(&list, "value", TN_REPETITION_OPTIONAL, 0);
    put_element(&list, "x", TN_REPETITION_OPTIONAL, 0);
    tn_cursor in = tn_cursor_over(padded(out->str, out->len));
    tn_parquet_schema schema = tn_parquet_schema_read(
        &in, (tn_thrift_field){.type = TN_THRIFT_LIST}, tn_test_arena(), NULL);
    const tn_parquet_field *fields = schema.fields.items;
    cr_assert(!in.failed && schema.fields.n == 2 && schema.n_leaves == 3);
    cr_assert(strcmp(fields[0].name, "s.pairs") == 0 && fields[0].type.kind == TN_TYPE_UNREADABLE);
    cr_assert(strcmp(fields[1].name, "s.x") == 0 && fields[1].leaf == 2 &&
              fields[1].defined_level == 2);
}

Test(lake_parquet, a_cut_or_changed_file_is_an_error_with_its_path) {
    static const char ROWS[] = "1|one\n2|NULL\n3|one\n4|one\n";
    tn_lakes_write_parquet("t.parquet", "a BIGINT; b VARCHAR", ROWS, (tn_parquet_options){0});
    g_autoptr(GString) file = tn_lakes_read_bytes(tn_lakes_path("t.parquet"));
    size_t footer_start = file->len - TN_PARQUET_TRAILER_BYTES -
                          tn_load_u32((uint8_t *)file->str + file->len - TN_PARQUET_TRAILER_BYTES);
    for (size_t at = 0; at < file->len; at++) {
        tn_lakes_write_bytes("t.parquet", file->str, at);
        tn_lakes_expect_error(TN_LAKES_SCAN("SELECT * FROM t"), "t.parquet: truncated");
        file->str[at] ^= 0x55;
        tn_lakes_write_bytes("t.parquet", file->str, file->len);
        file->str[at] ^= 0x55;
        /* Pages have checksums. The footer has none, so a change there need only be survived. */
        tn_lakes_result result = TN_LAKES_SCAN("SELECT * FROM t");
        if (at < footer_start && result.error)
            tn_lakes_expect_error(result, "t.parquet: column");
        else if (at < footer_start)
            tn_lakes_expect(result, ROWS);
    }
}
