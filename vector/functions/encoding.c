/* Text as numbers and digits: code points, checksums and hexadecimal. */
#include "vector/function.h"
#include "vector/functions/text.h"

static void code_point(tn_call *call, size_t row) {
    const tn_text text = tn_text_argument(call, 0, row);
    gunichar code = text.length > 0 && *text.bytes
                        ? g_utf8_get_char_validated(text.bytes, (gssize)text.length)
                        : 0;
    call->out.vector.i32[row] = (int32_t)code;
    if (!g_unichar_validate(code))
        tn_call_fail(call, row, "ascii: the text is not valid UTF-8");
}

static void character(tn_call *call, size_t row) {
    const int64_t code = tn_call_integer(call, 0, row);
    char bytes[6];
    if (code < 1 || code > INT32_MAX || !g_unichar_validate((gunichar)code))
        tn_call_fail(call, row, "chr: the number is not a Unicode character");
    else
        tn_call_set_text(call, row, bytes, (size_t)g_unichar_to_utf8((gunichar)code, bytes));
}

static void checksum(tn_call *call, size_t row) {
    const tn_text text = tn_text_argument(call, 0, row);
    g_autofree char *digits = g_compute_checksum_for_data((GChecksumType)tn_call_variant(call),
                                                          (const guchar *)text.bytes, text.length);
    tn_call_set_text(call, row, digits, strlen(digits));
}

static void hex_of_bytes(tn_call *call, size_t row) {
    static const char DIGITS[] = "0123456789ABCDEF";
    const tn_text text = tn_text_argument(call, 0, row);
    char *hex = tn_call_text_space(call, row, 2 * text.length);
    if (!hex)
        return;
    for (size_t i = 0; i < text.length; i++) {
        hex[2 * i] = DIGITS[(uint8_t)text.bytes[i] / 16];
        hex[2 * i + 1] = DIGITS[(uint8_t)text.bytes[i] % 16];
    }
    tn_text_return(call, row, (tn_text){hex, 2 * text.length});
}

static void hex_of_integer(tn_call *call, size_t row) {
    uint64_t bits = (uint64_t)tn_call_integer(call, 0, row);
    char digits[sizeof "0123456789abcdef"];
    g_snprintf(
        digits, sizeof digits, tn_call_variant(call) == TN_TEXT_UPPER ? "%llX" : "%llx",
        (unsigned long long)(call->args[0]->storage == TN_STORAGE_I32 ? (uint32_t)bits : bits));
    tn_call_set_text(call, row, digits, strlen(digits));
}

static void unhex(tn_call *call, size_t row) {
    const tn_text text = tn_text_argument(call, 0, row);
    char *bytes = tn_call_text_space(call, row, text.length / 2);
    for (size_t i = 0; bytes && i < text.length; i += 2) {
        if (i + 1 == text.length || !g_ascii_isxdigit(text.bytes[i]) ||
            !g_ascii_isxdigit(text.bytes[i + 1])) {
            tn_call_fail(call, row, "unhex: expected pairs of hexadecimal digits");
            return;
        }
        bytes[i / 2] = (char)(g_ascii_xdigit_value(text.bytes[i]) * 16 +
                              g_ascii_xdigit_value(text.bytes[i + 1]));
    }
    if (bytes)
        tn_text_return(call, row, (tn_text){bytes, text.length / 2});
}

static const tn_function functions[] = {
    {{"ascii"}, {TN_STRING}, TN_INTEGER, .row = code_point},
    {{"chr"}, {TN_BIGINT}, TN_STRING, .row = character},
    {{"md5"}, {TN_BINARY}, TN_STRING, .row = checksum, .variant = G_CHECKSUM_MD5},
    {{"sha256"}, {TN_BINARY}, TN_STRING, .row = checksum, .variant = G_CHECKSUM_SHA256},
    {{"hex"}, {TN_BINARY}, TN_STRING, .row = hex_of_bytes},
    {{"hex"}, {TN_BIGINT}, TN_STRING, .row = hex_of_integer, .variant = TN_TEXT_UPPER},
    {{"to_hex"}, {TN_INTEGER}, TN_STRING, .row = hex_of_integer},
    {{"to_hex"}, {TN_BIGINT}, TN_STRING, .row = hex_of_integer},
    {{"unhex"}, {TN_STRING}, TN_BINARY, .row = unhex},
};
TN_FUNCTION_FAMILY(encoding, functions);
