#include "engine/lake/types.h"

#include "vector/decimal.h"

tn_type tn_lake_merge_types(tn_type a, tn_type b) {
    if (tn_type_equal(a, b) || b.kind == TN_TYPE_NULL || a.kind == TN_TYPE_UNREADABLE)
        return a;
    if (a.kind == TN_TYPE_NULL || b.kind == TN_TYPE_UNREADABLE)
        return b;
    if (tn_type_is_dated(a) && tn_type_is_dated(b))
        return TN_TYPE(TIMESTAMP);
    tn_type common;
    if (tn_type_is_number(a) && tn_type_is_number(b) && tn_type_common(a, b, &common))
        return common;
    return TN_TYPE(STRING);
}

bool tn_lake_can_read_as(tn_type stored, tn_type wanted) {
    if (tn_type_is_exact(stored) && tn_type_is_exact(wanted))
        return tn_decimal_type_of(stored).scale <= tn_decimal_type_of(wanted).scale;
    if (stored.kind == TN_TYPE_STRING && wanted.kind == TN_TYPE_BINARY)
        return true;
    return wanted.kind != TN_TYPE_UNREADABLE &&
           tn_type_equal(tn_lake_merge_types(stored, wanted), wanted);
}

bool tn_lake_big_endian(tn_bytes bytes, tn_int128 *value) {
    *value = bytes.n > 0 && bytes.data[0] >= 0x80 ? -1 : 0;
    for (size_t i = 0; i < bytes.n; i++) {
        if (*value >> 119 != *value >> 127)
            return false;
        *value = *value * 256 + bytes.data[i];
    }
    return true;
}

tn_value tn_lake_uuid_text(tn_arena *arena, const uint8_t bytes[static TN_UUID_BYTES]) {
    static const char PATTERN[] = "xxxxxxxx-xxxx-xxxx-xxxx-xxxxxxxxxxxx";
    char *text = tn_arena_strdup(arena, PATTERN);
    for (size_t i = 0, digit = 0; text[i]; i++) {
        if (text[i] == '-')
            continue;
        text[i] = "0123456789abcdef"[bytes[digit / 2] >> (digit % 2 ? 0 : 4) & 15];
        digit++;
    }
    return tn_value_string(text, strlen(PATTERN));
}

bool tn_lake_same_name(const char *a, const char *b) {
    if (g_ascii_strcasecmp(a, b) == 0)
        return true;
    if (g_str_is_ascii(a) || !g_utf8_validate(a, -1, NULL) || !g_utf8_validate(b, -1, NULL))
        return false;
    g_autofree char *folded_a = g_utf8_casefold(a, -1), *folded_b = g_utf8_casefold(b, -1);
    return strcmp(folded_a, folded_b) == 0;
}
