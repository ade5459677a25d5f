#include "model/sql/token.h"

#include "base/file.h"

typedef struct {
    tn_arena *arena;
    tn_sql_source source;
    size_t at;
    bool backslash_escapes;
    bool saw_backslash_quote;
    GError **error;
} lexer;

/* Text copied from a web page often has these. */
static const char NO_BREAK_SPACE[] = "\xc2\xa0";

/* Longer ones first. */
static const char *const LONG_SYMBOLS[] = {"<=>", "->>", "!~*", "<=", ">=", "<>", "!=", "==", "||",
                                           "::",  "<<",  ">>",  "->", "=>", "&&", "!~", "~*", "~~"};

void tn_sql_locate_error(GError **error, tn_sql_source source, size_t offset) {
    tn_sql_locate_error_from(error, source, (tn_text_position){1, 1}, offset);
}

void tn_sql_locate_error_from(GError **error, tn_sql_source source, tn_text_position origin,
                              size_t offset) {
    if (!error || !*error)
        return;
    tn_text_position position = tn_text_position_from(origin, source.text, offset);
    g_strdelimit((*error)->message, "\r\n", ' ');
    g_prefix_error(error, "%s:%zu:%zu: ", source.name, position.line, position.column);
}

bool tn_token_is(const tn_token *token, const char *choices) {
    if (token->kind != TN_TOKEN_WORD && token->kind != TN_TOKEN_SYMBOL)
        return false;
    char first = (char)(token->text[0] | ' '); /* equal letters agree but for this bit */
    for (const char *choice = choices; *choice;) {
        size_t length = 0;
        while (choice[length] > ' ')
            length++;
        if ((choice[0] | ' ') == first && g_ascii_strncasecmp(token->text, choice, length) == 0 &&
            token->text[length] == '\0')
            return true;
        choice += length + (choice[length] == ' ');
    }
    return false;
}

bool tn_token_is_name(const tn_token *token) {
    return token->kind == TN_TOKEN_WORD || token->kind == TN_TOKEN_NAME;
}

const tn_token *tn_token_after_group(const tn_token *open) {
    return open + open->group_size;
}

static bool starts_no_break_space(const char *text) {
    return text[0] == NO_BREAK_SPACE[0] && text[1] == NO_BREAK_SPACE[1];
}

static bool is_in_word(const char *text) {
    return g_ascii_isalnum(*text) || *text == '_' || *text == '$' ||
           ((unsigned char)*text > 127 && !starts_no_break_space(text));
}

static bool starts_line(const char *text, size_t at) {
    while (at > 0 && (text[at - 1] == ' ' || text[at - 1] == '\t'))
        at--;
    return at == 0 || text[at - 1] == '\n';
}

static bool skip_block_comment(lexer *lex) {
    const char *text = lex->source.text;
    size_t start = lex->at, depth = 0;
    do {
        if (!text[lex->at])
            return tn_sql_fail(lex->error, lex->source, start, TN_ERROR_INPUT,
                               "this comment is never closed");
        bool opens = text[lex->at] == '/' && text[lex->at + 1] == '*';
        bool closes = text[lex->at] == '*' && text[lex->at + 1] == '/';
        depth = depth + opens - closes;
        lex->at += opens || closes ? 2 : 1;
    } while (depth > 0);
    return true;
}

static bool skip_space(lexer *lex) {
    for (;;) {
        const char *next = lex->source.text + lex->at;
        if (g_ascii_isspace(*next)) {
            lex->at++;
        } else if (starts_no_break_space(next)) {
            lex->at += strlen(NO_BREAK_SPACE);
        } else if (strncmp(next, "\xef\xbb\xbf", 3) == 0) {
            lex->at += 3; /* a byte-order mark, also where files were concatenated */
        } else if (strncmp(next, "--", 2) == 0 ||
                   (*next == '#' && starts_line(lex->source.text, lex->at))) {
            lex->at += strcspn(next, "\r\n");
        } else if (strncmp(next, "/*", 2) != 0) {
            return true;
        } else if (!skip_block_comment(lex)) {
            return false;
        }
    }
}

/* As in MySQL, which keeps the backslash before LIKE's wildcards. */
static void append_escaped(GString *out, char letter) {
    static const char letters[] = "nrtbZ", meanings[] = "\n\r\t\b\x1a";
    const char *found = strchr(letters, letter);
    if (letter == '%' || letter == '_')
        g_string_append_c(out, '\\');
    g_string_append_c(out, found ? meanings[found - letters] : letter);
}

static bool read_quoted(lexer *lex, bool has_escapes, tn_token *token) {
    const char *text = lex->source.text;
    char quote = text[lex->at++];
    g_autoptr(GString) content = g_string_new(NULL);
    for (;; lex->at++) {
        char byte = text[lex->at];
        if (!byte)
            return tn_sql_fail(lex->error, lex->source, token->start, TN_ERROR_INPUT,
                               "this quote (%c) is never closed", quote);
        char next = text[lex->at + 1];
        lex->saw_backslash_quote |= byte == '\\' && next == quote;
        if (byte == quote && next != quote)
            break;
        if (byte == '\\' && has_escapes && next)
            append_escaped(content, text[++lex->at]);
        else if (byte == quote)
            g_string_append_c(content, text[++lex->at]);
        else if (byte != '\r' || next != '\n')
            g_string_append_c(content, byte);
    }
    lex->at++;
    token->text = tn_arena_strndup(lex->arena, content->str, content->len);
    return true;
}

/* Letters that follow stay in the token, so that the grammar refuses 0x1F and 1a. */
static size_t number_length(const char *text) {
    size_t length = strspn(text, "0123456789");
    if (text[length] == '.')
        length += 1 + strspn(text + length + 1, "0123456789");
    if (g_ascii_tolower(text[length]) == 'e' &&
        (text[length + 1] == '+' || text[length + 1] == '-'))
        length += 2;
    while (is_in_word(text + length))
        length++;
    return length;
}

static size_t symbol_length(const char *text) {
    for (size_t i = 0; i < G_N_ELEMENTS(LONG_SYMBOLS); i++) {
        if (*text == *LONG_SYMBOLS[i] && !strncmp(text, LONG_SYMBOLS[i], strlen(LONG_SYMBOLS[i])))
            return strlen(LONG_SYMBOLS[i]);
    }
    return 1;
}

static bool read_token(lexer *lex, tn_token *token) {
    const char *text = lex->source.text + lex->at;
    *token = (tn_token){.kind = TN_TOKEN_LITERAL, .start = lex->at};
    if (*text == '\0' || *text == ';') {
        token->kind = TN_TOKEN_END;
        lex->at += *text == ';';
    } else if (g_ascii_iscntrl(*text)) {
        return tn_sql_fail(lex->error, lex->source, lex->at, TN_ERROR_INPUT,
                           "syntax error at the control character 0x%02X", *text);
    } else if (strchr("'\"`", *text)) {
        token->kind = *text == '\'' ? TN_TOKEN_STRING : TN_TOKEN_NAME;
        return read_quoted(lex, lex->backslash_escapes && *text != '`', token);
    } else if (text[1] == '\'' && strchr("EeXxBbNn", *text)) {
        lex->at++;
        if (!read_quoted(lex, g_ascii_tolower(*text) == 'e', token))
            return false;
    } else if (g_ascii_isdigit(*text) || (*text == '.' && g_ascii_isdigit(text[1]))) {
        lex->at += number_length(text);
    } else if (is_in_word(text) && *text != '$') {
        token->kind = TN_TOKEN_WORD;
        while (is_in_word(lex->source.text + lex->at))
            lex->at++;
    } else {
        token->kind = TN_TOKEN_SYMBOL;
        lex->at += symbol_length(text);
    }
    token->text = tn_arena_strndup(lex->arena, text, lex->at - token->start);
    return true;
}

static void measure_groups(tn_arena *arena, tn_token_list tokens) {
    size_t *opens = TN_NEW_ARRAY(arena, size_t, tokens.n), n_open = 0;
    for (size_t i = 0; i < tokens.n; i++) {
        if (tn_token_is(&tokens.items[i], "( [")) {
            tokens.items[i].group_size = tokens.n - 1 - i;
            opens[n_open++] = i;
        } else if (n_open > 0 && tn_token_is(&tokens.items[i], ") ]")) {
            size_t open = opens[--n_open];
            tokens.items[open].group_size = i + 1 - open;
        }
    }
}

static bool read_statement(lexer *lex, tn_token_list *tokens) {
    *tokens = (tn_token_list){0};
    tn_token token;
    do {
        if (!skip_space(lex) || !read_token(lex, &token))
            return false;
        token.end = lex->at;
        TN_PUSH(lex->arena, tokens, token);
        if (tokens->n > TN_SQL_MAX_TOKENS)
            return tn_sql_fail(lex->error, lex->source, token.start, TN_ERROR_LIMIT,
                               "the statement is longer than the limit of %d tokens",
                               TN_SQL_MAX_TOKENS);
    } while (token.kind != TN_TOKEN_END);
    measure_groups(lex->arena, *tokens);
    return true;
}

/* What is left of 'a\'b' when the backslash is read as a letter. */
static bool has_broken_string(tn_sql_source source, tn_token_list tokens) {
    for (size_t i = 0; i < tokens.n; i++) {
        const tn_token *token = &tokens.items[i];
        if (tn_token_is(token, "\\") ||
            (token->kind == TN_TOKEN_STRING && source.text[token->end - 2] == '\\' &&
             is_in_word(source.text + token->end)))
            return true;
    }
    return false;
}

/* A backslash is an ordinary character, as in PostgreSQL, unless the statement makes sense only
 * with StarRocks' escapes. */
bool tn_tokens_read(tn_arena *arena, tn_sql_source source, size_t start, tn_token_list *tokens,
                    GError **error) {
    g_autoptr(GError) standard_error = NULL;
    lexer lex = {.arena = arena, .source = source, .at = start, .error = &standard_error};
    bool ok = read_statement(&lex, tokens);
    if (lex.saw_backslash_quote && (!ok || has_broken_string(source, *tokens))) {
        lex = (lexer){.arena = arena,
                      .source = source,
                      .at = start,
                      .backslash_escapes = true,
                      .error = error};
        return read_statement(&lex, tokens);
    }
    if (!ok)
        g_propagate_error(error, g_steal_pointer(&standard_error));
    return ok;
}
