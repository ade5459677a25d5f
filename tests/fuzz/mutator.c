/* Changing one byte of JSON or SQL mostly just breaks its syntax. So half of the changes to a text
 * replace a whole number, word, string or bracketed part, and reach the code behind the parser. */
#include <glib.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

size_t LLVMFuzzerMutate(uint8_t *data, size_t bytes, size_t most_bytes);
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t bytes, size_t most_bytes, unsigned seed);

static const char *const EXTREMES[] = {
    "0",
    "1",
    "-1",
    "0.5",
    "-0.0",
    "38",
    "255",
    "65536",
    "1e-9",
    "1e-300",
    "1e-320",
    "1e9",
    "1e18",
    "1e300",
    "1.7e308",
    "-1.7e308",
    "2147483647",
    "2147483648",
    "-2147483648",
    "4294967295",
    "4294967296",
    "9007199254740991",
    "9223372036854775807",
    "-9223372036854775808",
    "99999999999999999999999999999999999999",
    "null",
    "[]",
    "{}",
    "\"\"",
    "''",
};

typedef enum { NUMBER, WORD, QUOTED, BRACKETED, N_PART_KINDS } part_kind;

typedef struct {
    size_t start, bytes;
} part;

static size_t bracketed_bytes(const char *text) {
    size_t n = 0;
    for (int depth = 0; text[n] && (n == 0 || depth > 0); n++)
        depth += (strchr("([{", text[n]) != NULL) - (strchr(")]}", text[n]) != NULL);
    return n;
}

/* The caller frees the array. */
static GArray *find_parts(const char *text, part_kind kind) {
    GArray *parts = g_array_new(FALSE, FALSE, sizeof(part));
    for (const char *at = text; *at;) {
        size_t bytes = 0;
        if (kind == NUMBER && g_ascii_isdigit(*at))
            bytes = strspn(at, G_CSET_DIGITS ".e");
        else if (kind == WORD)
            bytes = strspn(at, G_CSET_a_2_z G_CSET_A_2_Z "_");
        else if (kind == QUOTED && strchr("\"'", *at) && strchr(at + 1, *at))
            bytes = (size_t)(strchr(at + 1, *at) + 1 - at);
        else if (kind == BRACKETED && strchr("([{", *at))
            bytes = bracketed_bytes(at);
        if (bytes > 0)
            g_array_append_val(parts, ((part){(size_t)(at - text), bytes}));
        at += kind == BRACKETED ? 1 : MAX(bytes, 1);
    }
    return parts;
}

static size_t draw(GRand *random, size_t bound) {
    return g_rand_int(random) % bound;
}

static void replace_part(GString *text, GRand *random) {
    part_kind kind = g_rand_boolean(random) ? NUMBER : (part_kind)draw(random, N_PART_KINDS);
    g_autoptr(GArray) parts = find_parts(text->str, kind);
    if (parts->len == 0)
        return;
    part old = g_array_index(parts, part, draw(random, parts->len));
    part other = g_array_index(parts, part, draw(random, parts->len));
    bool is_extreme = kind == NUMBER || draw(random, 4) == 0;
    g_autofree char *replacement = is_extreme
                                       ? g_strdup(EXTREMES[draw(random, G_N_ELEMENTS(EXTREMES))])
                                       : g_strndup(text->str + other.start, other.bytes);
    g_string_erase(text, (gssize)old.start, (gssize)old.bytes);
    g_string_insert(text, (gssize)old.start, replacement);
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t bytes, size_t most_bytes, unsigned seed) {
    if (seed % 2 == 0)
        return LLVMFuzzerMutate(data, bytes, most_bytes);
    g_autoptr(GRand) random = g_rand_new_with_seed(seed);
    g_autoptr(GString) text = g_string_new_len((const char *)data, (gssize)bytes);
    replace_part(text, random);
    if (text->len > most_bytes || (text->len == bytes && memcmp(text->str, data, bytes) == 0))
        return LLVMFuzzerMutate(data, bytes, most_bytes);
    memcpy(data, text->str, text->len);
    return text->len;
}
