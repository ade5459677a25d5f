#include "engine/lake/iceberg/expand.h"

#include <libdeflate.h>
#include <snappy-c.h>
#include <zstd.h>
#include <zstd_errors.h>

enum { FIRST_BYTES = 128 << 10, MAX_BYTES = 256 << 20 };
/* Real manifests and metadata shrink some 5 to 30 times. */
enum { FREE_BYTES = 32 << 20, MAX_RATIO = 200 };

typedef enum { EXPANDED, NEEDS_ROOM, DAMAGED } outcome;

void tn_expander_clear(tn_expander *expander) {
    tn_buffer_clear(&expander->space);
    libdeflate_free_decompressor(g_steal_pointer(&expander->deflate));
}

/* Each of these gets the room in *bytes, and leaves the result's length there. */
static outcome try_deflate(tn_expander *expander, bool is_gzip, tn_bytes input, size_t *bytes) {
    if (!expander->deflate)
        expander->deflate = libdeflate_alloc_decompressor();
    if (!expander->deflate)
        return DAMAGED;
    enum libdeflate_result result =
        (is_gzip ? libdeflate_gzip_decompress : libdeflate_deflate_decompress)(
            expander->deflate, input.data, input.n, expander->space.data, *bytes, bytes);
    return result == LIBDEFLATE_SUCCESS              ? EXPANDED
           : result == LIBDEFLATE_INSUFFICIENT_SPACE ? NEEDS_ROOM
                                                     : DAMAGED;
}

static outcome try_snappy(uint8_t *out, tn_bytes input, size_t *bytes) {
    if (input.n < sizeof(uint32_t))
        return DAMAGED;
    size_t stored = input.n - sizeof(uint32_t);
    snappy_status status = snappy_uncompress((const char *)input.data, stored, (char *)out, bytes);
    if (status != SNAPPY_OK)
        return status == SNAPPY_BUFFER_TOO_SMALL ? NEEDS_ROOM : DAMAGED;
    uint32_t checksum = GUINT32_FROM_BE(tn_load_u32(input.data + stored));
    return libdeflate_crc32(0, out, *bytes) == checksum ? EXPANDED : DAMAGED;
}

static outcome try_zstd(uint8_t *out, tn_bytes input, size_t *bytes) {
    *bytes = ZSTD_decompress(out, *bytes, input.data, input.n);
    if (!ZSTD_isError(*bytes))
        return EXPANDED;
    return ZSTD_getErrorCode(*bytes) == ZSTD_error_dstSize_tooSmall ? NEEDS_ROOM : DAMAGED;
}

bool tn_expander_run(tn_expander *expander, tn_stream_codec codec, tn_bytes input, tn_bytes *output,
                     GError **error) {
    *output = input;
    if (codec == TN_STREAM_PLAIN)
        return true;
    expander->stored_bytes += input.n;
    uint64_t allowed_bytes =
        FREE_BYTES + MAX_RATIO * expander->stored_bytes - expander->expanded_bytes;
    for (size_t room = 0, most = MIN(allowed_bytes, MAX_BYTES); room < most;) {
        room = MIN(MAX(2 * room, FIRST_BYTES), most);
        if (!tn_buffer_reserve(&expander->space, room, error))
            return false;
        uint8_t *out = expander->space.data;
        *output = (tn_bytes){out, room};
        outcome result = codec == TN_STREAM_ZSTD ? try_zstd(out, input, &output->n)
                         : codec == TN_STREAM_SNAPPY_CRC
                             ? try_snappy(out, input, &output->n)
                             : try_deflate(expander, codec == TN_STREAM_GZIP, input, &output->n);
        expander->expanded_bytes += result == EXPANDED ? output->n : 0;
        if (result != NEEDS_ROOM)
            return result == EXPANDED ||
                   tn_fail(error, TN_ERROR_INPUT, "damaged: the compressed data is malformed");
    }
    return tn_fail(error, TN_ERROR_LIMIT,
                   "metadata expands to more than 32 MiB plus %d times its stored size, or one "
                   "block of it to more than 256 MiB",
                   MAX_RATIO);
}
