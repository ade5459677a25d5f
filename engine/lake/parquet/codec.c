#include "engine/lake/parquet/codec.h"

#include "engine/lake/parquet/snappy.h"

#include <brotli/decode.h>
#include <libdeflate.h>
#include <lz4.h>
#include <snappy-c.h>
#include <zstd.h>

void tn_decompressor_clear(tn_decompressor *state) {
    ZSTD_freeDCtx(state->zstd);
    libdeflate_free_decompressor(state->gzip);
    *state = (tn_decompressor){0};
}

/* A page may be several gzip members in a row. */
static bool expand_gzip(tn_decompressor *state, tn_bytes input, uint8_t *out, size_t bytes) {
    if (!state->gzip)
        state->gzip = libdeflate_alloc_decompressor();
    size_t read = 0, written = 0;
    while (state->gzip && written < bytes) {
        size_t member_read, member_written;
        if (libdeflate_gzip_decompress_ex(state->gzip, input.data + read, input.n - read,
                                          out + written, bytes - written, &member_read,
                                          &member_written) != LIBDEFLATE_SUCCESS)
            return false;
        read += member_read;
        written += member_written;
    }
    return written == bytes;
}

static bool expand_brotli(tn_bytes input, uint8_t *out, size_t bytes) {
    size_t found = bytes;
    return BrotliDecoderDecompress(input.n, input.data, &found, out) ==
               BROTLI_DECODER_RESULT_SUCCESS &&
           found == bytes;
}

static bool expand_zstd(tn_decompressor *state, tn_bytes input, uint8_t *out, size_t bytes) {
    if (!state->zstd)
        state->zstd = ZSTD_createDCtx();
    return state->zstd &&
           ZSTD_decompressDCtx(state->zstd, out, bytes, input.data, input.n) == bytes;
}

static int expand_lz4_block(tn_bytes input, uint8_t *out, size_t room) {
    return LZ4_decompress_safe((const char *)input.data, (char *)out, (int)input.n, (int)room);
}

static size_t take_big_endian_size(tn_cursor *in) {
    tn_bytes size = tn_cursor_take(in, sizeof(uint32_t));
    return size.n ? GUINT32_FROM_BE(tn_load_u32(size.data)) : 0;
}

/* Each of Hadoop's frames is its expanded size, then sized blocks that add up to that. */
static bool expand_hadoop_lz4(tn_bytes input, uint8_t *out, size_t bytes) {
    tn_cursor in = tn_cursor_over(input);
    size_t written = 0;
    while (tn_cursor_left(&in) > 0) {
        size_t frame_end = written + take_big_endian_size(&in);
        if (frame_end > bytes)
            return false;
        while (written < frame_end) {
            tn_bytes block = tn_cursor_take(&in, take_big_endian_size(&in));
            int n = expand_lz4_block(block, out + written, frame_end - written);
            if (n <= 0)
                return false;
            written += (size_t)n;
        }
    }
    return !in.failed && written == bytes;
}

static bool expand(tn_decompressor *state, tn_codec codec, tn_bytes input, uint8_t *out,
                   size_t bytes) {
    switch (codec) {
    case TN_CODEC_SNAPPY:
        return tn_snappy_expand(input, out, bytes);
    case TN_CODEC_GZIP:
        return expand_gzip(state, input, out, bytes);
    case TN_CODEC_BROTLI:
        return expand_brotli(input, out, bytes);
    case TN_CODEC_ZSTD:
        return expand_zstd(state, input, out, bytes);
    default: /* Writers disagree on whether the codec named LZ4 has frames. */
        return (codec == TN_CODEC_LZ4 && expand_hadoop_lz4(input, out, bytes)) ||
               expand_lz4_block(input, out, bytes) == (int)bytes;
    }
}

bool tn_codec_expand(tn_decompressor *state, tn_codec codec, tn_bytes input, size_t bytes,
                     tn_buffer *space, tn_bytes *output, GError **error) {
    if (codec == TN_CODEC_LZO)
        return tn_fail(error, TN_ERROR_UNSUPPORTED, "LZO compression is not supported");
    if (codec > TN_CODEC_LZ4_RAW)
        return tn_fail(error, TN_ERROR_UNSUPPORTED, "unknown compression codec %u", codec);
    if (bytes == 0 || (codec == TN_CODEC_UNCOMPRESSED && input.n == bytes)) {
        *output = (tn_bytes){input.data, bytes};
        return true;
    }
    if (!tn_expansion_reserve(&state->expansion, space, bytes, error))
        return false;
    *output = (tn_bytes){space->data, bytes};
    return (codec != TN_CODEC_UNCOMPRESSED && expand(state, codec, input, space->data, bytes)) ||
           tn_fail(error, TN_ERROR_INPUT, "damaged: a page does not expand to its stated %zu bytes",
                   bytes);
}

void tn_codec_compress(tn_codec codec, const GString *input, GString *out) {
    size_t bytes = MAX(snappy_max_compressed_length(input->len), ZSTD_compressBound(input->len));
    g_string_set_size(out, bytes);
    if (codec == TN_CODEC_SNAPPY) {
        snappy_status status = snappy_compress(input->str, input->len, out->str, &bytes);
        g_assert(status == SNAPPY_OK);
    } else if (codec == TN_CODEC_ZSTD) {
        bytes = ZSTD_compress(out->str, bytes, input->str, input->len, ZSTD_CLEVEL_DEFAULT);
        g_assert(!ZSTD_isError(bytes));
    } else {
        bytes = input->len;
        memcpy(out->str, input->str, bytes);
    }
    g_string_truncate(out, bytes);
}
