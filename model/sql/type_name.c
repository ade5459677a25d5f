#include "model/sql/type_name.h"

enum { DEFAULT_DECIMAL_SCALE = 9 };

static const struct {
    tn_type_kind kind;
    const char *names;
} TYPE_NAMES[] = {
    {TN_TYPE_BOOLEAN, "boolean bool"},
    {TN_TYPE_TINYINT, "tinyint"},
    {TN_TYPE_SMALLINT, "smallint int2 smallserial"},
    {TN_TYPE_INTEGER, "integer int int4 mediumint serial"},
    {TN_TYPE_BIGINT, "bigint int8 long signed bigserial"},
    {TN_TYPE_FLOAT, "real float4"},
    {TN_TYPE_DOUBLE, "double float float8"},
    {TN_TYPE_DECIMAL, "decimal numeric dec decimalv2 decimal32 decimal64 decimal128"},
    {TN_TYPE_DATE, "date"},
    {TN_TYPE_TIME, "time"},
    {TN_TYPE_TIMESTAMP, "timestamp timestamptz datetime"},
    {TN_TYPE_INTERVAL, "interval"},
    {TN_TYPE_STRING, "varchar string text char character bpchar nchar nvarchar"},
    {TN_TYPE_BINARY, "binary varbinary bytea blob"},
};

static bool decimal_type(const tn_type_spelling *spelling, tn_type *type, GError **error) {
    int64_t precision = TN_DECIMAL_MAX_DIGITS, scale = DEFAULT_DECIMAL_SCALE;
    if (spelling->n_modifiers > 0) {
        precision = spelling->modifiers[0];
        scale = spelling->n_modifiers > 1 ? spelling->modifiers[1] : 0;
    }
    if (precision < 1 || precision > TN_DECIMAL_MAX_DIGITS || scale < 0 || scale > precision)
        return tn_fail(error, TN_ERROR_UNSUPPORTED,
                       "expected a decimal of 1 to %d digits and a scale within them, found "
                       "(%" G_GINT64_FORMAT ", %" G_GINT64_FORMAT ")",
                       TN_DECIMAL_MAX_DIGITS, precision, scale);
    *type = tn_type_decimal((unsigned)precision, (unsigned)scale);
    return true;
}

bool tn_type_from_spelling(const tn_type_spelling *spelling, tn_type *type, GError **error) {
    tn_token name = {.kind = TN_TOKEN_WORD, .text = spelling->name};
    if (tn_token_is(&name, "largeint hugeint")) {
        *type = tn_type_decimal(TN_DECIMAL_MAX_DIGITS, 0);
        return true;
    }
    for (size_t i = 0; i < G_N_ELEMENTS(TYPE_NAMES); i++) {
        if (tn_token_is(&name, TYPE_NAMES[i].names)) {
            *type = (tn_type){.kind = TYPE_NAMES[i].kind};
            return type->kind != TN_TYPE_DECIMAL || decimal_type(spelling, type, error);
        }
    }
    return tn_fail(error, TN_ERROR_UNSUPPORTED, "the type %s is not supported", spelling->name);
}

bool tn_type_read(tn_reader *in, tn_type *type) {
    const tn_token *name = in->token;
    if (name->kind != TN_TOKEN_WORD)
        return tn_reader_expected(in, "a type");
    in->token++;
    tn_reader_accept(in, "precision varying");
    tn_type_spelling spelling = {.name = name->text};
    if (tn_reader_accept(in, "(")) {
        do {
            if (spelling.n_modifiers == G_N_ELEMENTS(spelling.modifiers) ||
                !g_ascii_string_to_signed(in->token->text, 10, G_MININT32, G_MAXINT32,
                                          &spelling.modifiers[spelling.n_modifiers++], NULL))
                return tn_reader_expected(in, "a length, or a precision and scale");
            in->token++;
        } while (tn_reader_accept(in, ","));
        if (!tn_reader_expect(in, ")"))
            return false;
    }
    if (tn_token_is(in->token, "with without") && tn_token_is(in->token + 1, "time") &&
        tn_token_is(in->token + 2, "zone"))
        in->token += 3;
    if (tn_type_from_spelling(&spelling, type, in->error))
        return true;
    tn_sql_locate_error(in->error, in->source, name->start);
    return false;
}

bool tn_sql_parse_type(const char *text, tn_type *type, GError **error) {
    g_autoptr(tn_arena) arena = tn_arena_new();
    tn_statement statement = {.source = {.name = "type", .text = text}};
    tn_reader reader;
    return tn_reader_open(&reader, arena, &statement, error) && tn_type_read(&reader, type) &&
           tn_reader_expect_end(&reader);
}
