#include "engine/lake/parquet/transcode.h"

#include "engine/lake/parquet/unpack.h"

enum { MAX_BLOCK_VALUES = 1 << 24, MAX_UNPACK_ONE_WIDTH = 56 };

void tn_transcoder_clear(tn_transcoder *transcoder) {
    tn_buffer_clear(&transcoder->plain);
    tn_buffer_clear(&transcoder->lengths);
    tn_buffer_clear(&transcoder->prefix_lengths);
}

static bool fail_damaged(GError **error) {
    return tn_fail(error, TN_ERROR_INPUT, "damaged: a page's encoded values are malformed");
}

static bool reserve_page(tn_transcoder *transcoder, tn_buffer *buffer, uint64_t bytes,
                         GError **error) {
    if (bytes > TN_PARQUET_MAX_PAGE_BYTES)
        return tn_fail(error, TN_ERROR_LIMIT, "a page decodes to more than 1 GiB");
    return tn_expansion_reserve(transcoder->expansion, buffer, bytes, error);
}

static inline uint64_t unpack_wide(const uint8_t *packed, unsigned width, size_t index) {
    if (width <= MAX_UNPACK_ONE_WIDTH)
        return tn_unpack_one(packed, width, index);
    size_t bit = index * width;
    __extension__ unsigned __int128 bits;
    memcpy(&bits, packed + bit / 8, sizeof bits);
    return (uint64_t)(bits >> (bit % 8)) & (UINT64_MAX >> (64 - width));
}

/* Stores a whole word, whose excess the next value or the padding takes. */
static inline void store(tn_buffer *out, size_t index, size_t value_bytes, uint64_t value) {
    memcpy(out->data + index * value_bytes, &value, sizeof value);
}

/* DELTA_BINARY_PACKED. Sums wrap, as the writer's differences did. */
static bool decode_deltas(tn_transcoder *transcoder, tn_cursor *in, size_t value_bytes,
                          size_t max_values, tn_buffer *out, size_t *n_values, GError **error) {
    uint64_t block_values = tn_cursor_varint(in), n_miniblocks = tn_cursor_varint(in);
    uint64_t total = tn_cursor_varint(in), value = (uint64_t)tn_cursor_zigzag(in);
    if (in->failed || total > max_values || block_values > MAX_BLOCK_VALUES || n_miniblocks == 0 ||
        n_miniblocks > block_values || block_values % (n_miniblocks * TN_UNPACK_GROUP) != 0)
        return fail_damaged(error);
    if (!reserve_page(transcoder, out, total * value_bytes, error))
        return false;
    size_t miniblock_values = block_values / n_miniblocks;
    store(out, 0, value_bytes, value);
    for (size_t done = 1; done < total && !in->failed;) {
        uint64_t min_delta = (uint64_t)tn_cursor_zigzag(in);
        tn_bytes widths = tn_cursor_take(in, n_miniblocks);
        for (size_t m = 0; m < widths.n && done < total; m++) {
            unsigned width = widths.data[m];
            size_t n = MIN(miniblock_values, total - done);
            tn_bytes packed =
                tn_cursor_take(in, MIN(miniblock_values * width / 8, tn_cursor_left(in)));
            if (width > 64 || packed.n * 8 < n * width)
                return fail_damaged(error);
            for (size_t i = 0; i < n; i++) {
                value += min_delta + unpack_wide(packed.data, width, i);
                store(out, done++, value_bytes, value);
            }
        }
    }
    *n_values = total;
    return !in->failed || fail_damaged(error);
}

static uint32_t length_at(const tn_buffer *lengths, size_t index) {
    return tn_load_u32(lengths->data + index * sizeof(uint32_t));
}

/* DELTA_LENGTH_BYTE_ARRAY; with prefixes shared with the previous value, DELTA_BYTE_ARRAY. */
static bool decode_byte_arrays(tn_transcoder *transcoder, bool has_prefixes, size_t fixed_width,
                               size_t max_values, tn_bytes *values, GError **error) {
    tn_cursor in = tn_cursor_over(*values);
    size_t n_prefixes = 0, n;
    if (has_prefixes && !decode_deltas(transcoder, &in, sizeof(uint32_t), max_values,
                                       &transcoder->prefix_lengths, &n_prefixes, error))
        return false;
    if (!decode_deltas(transcoder, &in, sizeof(uint32_t), max_values, &transcoder->lengths, &n,
                       error))
        return false;
    if (has_prefixes && n_prefixes != n)
        return fail_damaged(error);

    size_t header_bytes = fixed_width ? 0 : sizeof(uint32_t), total = 0, previous_length = 0;
    for (size_t i = 0, suffixes = 0; i < n; i++) {
        size_t prefix = has_prefixes ? length_at(&transcoder->prefix_lengths, i) : 0;
        size_t length = prefix + length_at(&transcoder->lengths, i);
        suffixes += length - prefix;
        if (prefix > previous_length || suffixes > tn_cursor_left(&in) ||
            (fixed_width && length != fixed_width))
            return fail_damaged(error);
        total += header_bytes + length;
        previous_length = length;
    }
    if (!reserve_page(transcoder, &transcoder->plain, total, error))
        return false;

    uint8_t *out = transcoder->plain.data;
    const uint8_t *previous = out;
    for (size_t i = 0; i < n; i++) {
        uint32_t prefix = has_prefixes ? length_at(&transcoder->prefix_lengths, i) : 0;
        uint32_t suffix = length_at(&transcoder->lengths, i), length = prefix + suffix;
        memcpy(out, &length, sizeof length);
        out += header_bytes;
        if (prefix)
            memcpy(out, previous, prefix);
        memcpy(out + prefix, tn_cursor_take(&in, suffix).data, suffix);
        previous = out;
        out += length;
    }
    *values = (tn_bytes){transcoder->plain.data, total};
    return true;
}

/* BYTE_STREAM_SPLIT: all first bytes, then all second bytes, and so on. */
static bool join_streams(tn_transcoder *transcoder, size_t width, tn_bytes *values,
                         GError **error) {
    tn_buffer *plain = &transcoder->plain;
    if (values->n % width != 0)
        return fail_damaged(error);
    if (!reserve_page(transcoder, plain, values->n, error))
        return false;
    size_t n = values->n / width;
    for (size_t i = 0; i < n; i++) {
        for (size_t stream = 0; stream < width; stream++)
            plain->data[i * width + stream] = values->data[stream * n + i];
    }
    values->data = plain->data;
    return true;
}

bool tn_transcode_to_plain(tn_transcoder *transcoder, const tn_parquet_field *field,
                           tn_encoding encoding, size_t max_values, tn_bytes *values,
                           GError **error) {
    if (encoding == TN_ENCODING_PLAIN || values->n == 0)
        return true;
    if (encoding == TN_ENCODING_DELTA_BINARY_PACKED &&
        (field->physical == TN_PHYSICAL_INT32 || field->physical == TN_PHYSICAL_INT64)) {
        tn_cursor in = tn_cursor_over(*values);
        size_t n;
        if (!decode_deltas(transcoder, &in, field->width, max_values, &transcoder->plain, &n,
                           error))
            return false;
        *values = (tn_bytes){transcoder->plain.data, n * field->width};
        return true;
    }
    bool has_prefixes = encoding == TN_ENCODING_DELTA_BYTE_ARRAY;
    if ((has_prefixes || encoding == TN_ENCODING_DELTA_LENGTH_BYTE_ARRAY) &&
        field->physical >= TN_PHYSICAL_BYTE_ARRAY)
        return decode_byte_arrays(transcoder, has_prefixes, field->width, max_values, values,
                                  error);
    if (encoding == TN_ENCODING_BYTE_STREAM_SPLIT && field->width > 0)
        return join_streams(transcoder, field->width, values, error);
    return tn_fail(error, TN_ERROR_UNSUPPORTED, "encoding %u is not supported for this type",
                   encoding);
}
