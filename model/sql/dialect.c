#include "model/sql/dialect.h"

/* PostgreSQL would cut a longer name short without a word. */
enum { MAX_NAME_BYTES = 63 };

static const char UNITS[] = "year years quarter quarters month months week weeks day days hour "
                            "hours minute minutes second seconds millisecond milliseconds "
                            "microsecond microseconds";
static const char QUERY_CLAUSES[] = "where having window order limit offset fetch union intersect "
                                    "except minus";
static const char BEFORE_OPERAND[] = "select distinct all as and or not is in like ilike between "
                                     "symmetric escape case when then else from to by on where "
                                     "having div regexp rlike over interval limit offset join";

typedef enum { IN_OTHER, IN_SELECT_LIST, IN_FROM, IN_GROUP_BY } clause;

/* What is known within one pair of parentheses. */
typedef struct {
    clause clause;
    size_t first_group_piece;
    const tn_token *interval_unit; /* ends the count of an INTERVAL that is being copied */
    bool needs_alias;              /* the parentheses hold a subquery in FROM */
} level;

typedef struct {
    tn_arena *arena;
    tn_sql_source source;
    const tn_token *first;
    const tn_token *token; /* the next to rewrite */
    const tn_token *after_distinct_on;
    TN_LIST(level) levels;
    size_t n_unnamed;
    tn_rewritten_sql *out;
    GError **error;
} rewriter;

bool tn_dialect_is_unit(const tn_token *token) {
    return tn_token_is(token, UNITS);
}

static level *current_level(rewriter *r) {
    return &r->levels.items[r->levels.n - 1];
}

static tn_text_piece *emit(rewriter *r, const char *text) {
    TN_PUSH(r->arena, &r->out->pieces, (tn_text_piece){.text = text, .origin = r->token});
    return &r->out->pieces.items[r->out->pieces.n - 1];
}

static const char *quoted(tn_arena *arena, const char *text, const char *quote) {
    g_auto(GStrv) parts = g_strsplit(text, quote, -1);
    g_autofree char *doubled = g_strjoinv((char[]){*quote, *quote, '\0'}, parts);
    return tn_arena_printf(arena, "%s%s%s", quote, doubled, quote);
}

static void copy_token(rewriter *r) {
    const tn_token *token = r->token;
    if (token->kind == TN_TOKEN_NAME || token->kind == TN_TOKEN_STRING)
        emit(r, quoted(r->arena, token->text, token->kind == TN_TOKEN_NAME ? "\"" : "'"));
    else
        emit(r, token->text);
    r->token++;
}

static bool replace(rewriter *r, size_t n_tokens, const char *text) {
    emit(r, text);
    r->token += n_tokens;
    return true;
}

static bool follows(const rewriter *r, const char *choices) {
    return r->token > r->first && tn_token_is(r->token - 1, choices);
}

static bool has_operand_before(const rewriter *r, const tn_token *token) {
    if (token == r->first || token == r->after_distinct_on)
        return false;
    return token[-1].kind == TN_TOKEN_SYMBOL ? tn_token_is(token - 1, ")")
                                             : !tn_token_is(token - 1, BEFORE_OPERAND);
}

static bool follows_operand(const rewriter *r) {
    return has_operand_before(r, r->token);
}

static bool starts_operand(const tn_token *token) {
    if (token->kind == TN_TOKEN_SYMBOL)
        return tn_token_is(token, "( - +");
    return token->kind != TN_TOKEN_END && !tn_token_is(token, QUERY_CLAUSES) &&
           !tn_token_is(token, "from group on join inner cross full");
}

static bool is_count(const tn_token *token) {
    return (token->kind == TN_TOKEN_LITERAL || token->kind == TN_TOKEN_STRING) && *token->text &&
           token->text[strspn(token->text, "+-.0123456789")] == '\0';
}

static const char *interval_text(rewriter *r, const char *sign, const char *count,
                                 const tn_token *unit) {
    g_autofree char *name = g_ascii_strdown(unit->text, -1);
    return tn_arena_printf(r->arena, "CAST('%s%s %s' AS interval)", sign, count, name);
}

/* INTERVAL 3 MONTH, INTERVAL '90' DAY (3), INTERVAL n DAY and INTERVAL (n + 1) DAY. */
static bool rewrite_interval(rewriter *r) {
    const tn_token *count = r->token + 1;
    bool is_negative = tn_token_is(count, "-");
    count += tn_token_is(count, "+ -");
    if (is_count(count) && tn_token_is(count + 1, UNITS) && !tn_token_is(count + 2, "to")) {
        emit(r, interval_text(r, is_negative ? "-" : "", count->text, count + 1));
        r->token = count + 2;
        if (tn_token_is(r->token, "(") && is_count(r->token + 1) && tn_token_is(r->token + 2, ")"))
            r->token += 3;
        return true;
    }
    const tn_token *unit = count;
    if (tn_token_is_name(unit) && starts_operand(unit) && !tn_token_is(unit, BEFORE_OPERAND)) {
        for (unit++; tn_token_is(unit, ".") && tn_token_is_name(unit + 1);)
            unit += 2;
    }
    if (tn_token_is(unit, "("))
        unit = tn_token_after_group(unit);
    if (unit == count || !tn_token_is(unit, UNITS) || follows(r, "as ::"))
        return false;
    bool is_plural = g_ascii_tolower(unit->text[strlen(unit->text) - 1]) == 's';
    replace(r, 1, tn_arena_printf(r->arena, "to_%s%s(", unit->text, is_plural ? "" : "s"));
    current_level(r)->interval_unit = unit;
    return true;
}

/* TPC-DS writes "d + 30 days", in which PostgreSQL sees an alias. */
static bool rewrite_labelled_duration(rewriter *r) {
    return r->token->kind == TN_TOKEN_LITERAL && follows(r, "+ -") && is_count(r->token) &&
           has_operand_before(r, r->token - 1) && tn_token_is(r->token + 1, UNITS) &&
           replace(r, 2, interval_text(r, "", r->token->text, r->token + 1));
}

static bool rewrite_operator(rewriter *r) {
    const tn_token *token = r->token;
    bool is_negated = tn_token_is(token, "not");
    if (!tn_token_is(token + is_negated, "div regexp rlike") || !follows_operand(r) ||
        !starts_operand(token + is_negated + 1))
        return false;
    if (tn_token_is(token + is_negated, "div"))
        return !is_negated && replace(r, 1, "/"); /* the binder asks the piece for its origin */
    return replace(r, 1 + is_negated, is_negated ? "!~" : "~");
}

/* As an operator of its own, <=> would bind as tightly as ||. The binder asks for the origin. */
static bool rewrite_equality(rewriter *r) {
    return tn_token_is(r->token, "== <=>") && replace(r, 1, "=");
}

static bool rewrite_limit(rewriter *r) {
    const tn_token *token = r->token;
    return tn_token_is(token, "limit") && token[1].kind == TN_TOKEN_LITERAL &&
           tn_token_is(token + 2, ",") && token[3].kind == TN_TOKEN_LITERAL &&
           replace(r, 4,
                   tn_arena_printf(r->arena, "LIMIT %s OFFSET %s", token[3].text, token[1].text));
}

static bool rewrite_with_rollup(rewriter *r) {
    size_t first = current_level(r)->first_group_piece;
    if (!tn_token_is(r->token, "with") || !tn_token_is(r->token + 1, "rollup cube"))
        return false;
    r->out->pieces.items[first].text = tn_arena_printf(r->arena, "BY %s (", r->token[1].text);
    return replace(r, 2, ")");
}

/* PostgreSQL wants AS before these names. */
static bool rewrite_bare_alias(rewriter *r) {
    const tn_token *next = r->token + 1;
    if (!tn_token_is(r->token, "year month day hour minute second filter precision char") ||
        !follows_operand(r) || follows(r, "double") ||
        !(next->kind == TN_TOKEN_END || tn_token_is(next, ", ) from") ||
          tn_token_is(next, QUERY_CLAUSES)))
        return false;
    emit(r, "AS");
    copy_token(r);
    return true;
}

/* [LEFT | RIGHT] SEMI JOIN, the same with ANTI, and any join with a [hint]. */
static bool rewrite_join(rewriter *r) {
    const tn_token *join = r->token;
    tn_join_kind kind = TN_JOIN_INNER;
    bool is_right = false;
    for (; join < r->token + 3 &&
           tn_token_is(join, "natural inner cross left right full outer semi anti");
         join++) {
        is_right |= tn_token_is(join, "right");
        if (tn_token_is(join, "semi"))
            kind = is_right ? TN_JOIN_RIGHT_SEMI : TN_JOIN_LEFT_SEMI;
        else if (tn_token_is(join, "anti"))
            kind = is_right ? TN_JOIN_RIGHT_ANTI : TN_JOIN_LEFT_ANTI;
    }
    if (!tn_token_is(join, "join") || follows(r, "as . from join ,"))
        return false;
    bool has_hint = tn_token_is(join + 1, "[") && tn_token_is(join + 2, "broadcast shuffle") &&
                    tn_token_is(join + 3, "]");
    if (!has_hint && kind == TN_JOIN_INNER)
        return false;
    tn_text_piece *marker = emit(r, "CROSS JOIN marker");
    marker->is_join_marker = true;
    marker->join_kind = kind;
    if (has_hint)
        marker->join_hint = tn_token_is(join + 2, "shuffle") ? TN_JOIN_SHUFFLE : TN_JOIN_BROADCAST;
    while (r->token < join) {
        if (kind != TN_JOIN_INNER && tn_token_is(r->token, "left right semi anti"))
            r->token++;
        else
            copy_token(r);
    }
    return replace(r, has_hint ? 4 : 1, "JOIN");
}

static bool starts_time_travel(const tn_token *token) {
    token += tn_token_is(token, "for");
    return tn_token_is(token, "version system_version timestamp system_time") &&
           tn_token_is(token + 1, "as") && tn_token_is(token + 2, "of");
}

static bool read_snapshot(const tn_token *value, bool is_time, tn_snapshot_choice *snapshot,
                          GError **error) {
    if (value->kind != TN_TOKEN_STRING && (is_time || value->kind != TN_TOKEN_LITERAL))
        return tn_fail(error, TN_ERROR_INPUT, "expected %s after AS OF, found \"%s\"",
                       is_time ? "a quoted time" : "a snapshot id or a quoted branch", value->text);
    if (!is_time && value->kind == TN_TOKEN_STRING) {
        *snapshot = (tn_snapshot_choice){.by = TN_SNAPSHOT_NAME, .name = value->text};
        return true;
    }
    tn_value parsed;
    if (!tn_value_parse(is_time ? TN_TYPE(TIMESTAMP) : TN_TYPE(BIGINT), value->text,
                        strlen(value->text), &parsed, error))
        return false;
    *snapshot = (tn_snapshot_choice){.by = is_time ? TN_SNAPSHOT_TIME : TN_SNAPSHOT_ID,
                                     .value = (int64_t)parsed.integer};
    return true;
}

static bool rewrite_time_travel(rewriter *r) {
    size_t name = r->out->pieces.n - 1;
    tn_text_piece *pieces = r->out->pieces.items;
    while (name > 2 && tn_token_is(pieces[name - 1].origin, "."))
        name -= 2;
    if (!tn_token_is_name(pieces[name].origin) ||
        !tn_token_is(pieces[name - 1].origin, "from join , (") ||
        pieces[name].snapshot.by != TN_SNAPSHOT_CURRENT)
        return tn_sql_fail(r->error, r->source, r->token->start, TN_ERROR_INPUT,
                           "AS OF must come right after a table's name, before any alias");
    r->token += tn_token_is(r->token, "for");
    bool is_time = tn_token_is(r->token, "timestamp system_time");
    r->token += 3;
    r->token += is_time && tn_token_is(r->token, "timestamp date");
    if (!read_snapshot(r->token, is_time, &pieces[name].snapshot, r->error)) {
        tn_sql_locate_error(r->error, r->source, r->token->start);
        return false;
    }
    r->token++;
    return true;
}

/* As opposed to a join in parentheses, which may also start with a subquery. */
static bool opens_query(const tn_token *open) {
    if (!tn_token_is(open + 1, "("))
        return tn_token_is(open + 1, "select with values table");
    const tn_token *after = tn_token_after_group(open + 1);
    return (tn_token_is(after, ")") || tn_token_is(after, QUERY_CLAUSES)) && opens_query(open + 1);
}

static void open_level(rewriter *r) {
    bool is_table = current_level(r)->clause == IN_FROM && follows(r, "from join lateral , ( ]") &&
                    !(follows(r, "from") && tn_token_is(r->token - 2, "distinct"));
    bool is_query = is_table && opens_query(r->token);
    TN_PUSH(r->arena, &r->levels,
            (level){.clause = is_table && !is_query ? IN_FROM : IN_OTHER, .needs_alias = is_query});
    copy_token(r);
}

static void close_level(rewriter *r) {
    bool needs_alias = current_level(r)->needs_alias;
    r->levels.n -= r->levels.n > 1;
    copy_token(r);
    const tn_token *next = r->token;
    bool has_alias =
        tn_token_is_name(next) && !tn_token_is(next, QUERY_CLAUSES) &&
        !tn_token_is(next, "group on using join natural inner cross left right full") &&
        !(tn_token_is(next, "semi anti") && tn_token_is(next + 1, "join"));
    if (needs_alias && !has_alias)
        emit(r, tn_arena_printf(r->arena, "AS unnamed_subquery%zu", ++r->n_unnamed));
}

static void track_clause(rewriter *r) {
    level *current = current_level(r);
    const tn_token *token = r->token;
    if (token->kind != TN_TOKEN_WORD || follows(r, "as ."))
        return;
    if (tn_token_is(token, "select")) {
        current->clause = IN_SELECT_LIST;
        if (tn_token_is(token + 1, "distinct") && tn_token_is(token + 2, "on"))
            r->after_distinct_on = tn_token_after_group(token + 3);
    } else if (tn_token_is(token, "from")) {
        if (current->clause == IN_SELECT_LIST && !follows(r, "distinct"))
            current->clause = IN_FROM;
    } else if (tn_token_is(token, "by") && follows(r, "group")) {
        current->clause = IN_GROUP_BY;
        current->first_group_piece = r->out->pieces.n;
    } else if (tn_token_is(token, QUERY_CLAUSES) && !tn_token_is(token, "minus")) {
        current->clause = IN_OTHER;
    }
}

static bool rewrite_spelling(rewriter *r) {
    const tn_token *token = r->token;
    if (token->kind != TN_TOKEN_WORD || follows(r, "."))
        return rewrite_labelled_duration(r) || rewrite_equality(r);
    if (token == current_level(r)->interval_unit)
        return replace(r, 1, ")");
    clause in = current_level(r)->clause;
    return (tn_token_is(token, "interval") && rewrite_interval(r)) || rewrite_operator(r) ||
           rewrite_limit(r) || (in == IN_SELECT_LIST && rewrite_bare_alias(r)) || rewrite_join(r) ||
           (in == IN_GROUP_BY && rewrite_with_rollup(r)) ||
           (tn_token_is(token, "minus") && tn_token_is(token + 1, "select (") &&
            follows_operand(r) && replace(r, 1, "EXCEPT"));
}

/* Clauses of other dialects that PostgreSQL would take for a table's alias. */
static bool starts_false_alias(const tn_token *token) {
    return (tn_token_is(token, "partition partitions tablet replica") &&
            tn_token_is(token + 1, "(")) ||
           (tn_token_is(token, "asof positional") &&
            tn_token_is(token + 1, "join left right inner"));
}

/* PostgreSQL reads INTERVAL '1.5' DAY as one day. */
static bool starts_fractional_interval(const tn_token *token) {
    if (!tn_token_is(token, "interval"))
        return false;
    const tn_token *count = token + 1 + tn_token_is(token + 1, "+ -");
    return is_count(count) && strchr(count->text, '.') && tn_dialect_is_unit(count + 1) &&
           !tn_token_is(count + 1, "second seconds");
}

static const char *refusal(rewriter *r) {
    const tn_token *token = r->token;
    if (tn_token_is(token, "#"))
        return "# is a comment in StarRocks and an operator in PostgreSQL: use -- or start a line";
    if (starts_fractional_interval(token))
        return "a fraction before a unit is not supported: write INTERVAL '1.5 days'";
    if (tn_token_is(token, "$"))
        return "parameters and dollar quotes are not supported";
    if (tn_token_is_name(token) && strlen(token->text) > MAX_NAME_BYTES)
        return "a name of more than 63 bytes is not supported";
    if (tn_token_is(token, "[") && follows(r, "join"))
        return "this join hint is not supported: the hints are [broadcast] and [shuffle]";
    if (current_level(r)->clause == IN_FROM && follows_operand(r) && starts_false_alias(token))
        return tn_arena_printf(r->arena, "%s is not supported here; for such an alias, write AS",
                               token->text);
    if (token->kind == TN_TOKEN_STRING && current_level(r)->clause == IN_FROM &&
        follows(r, "from join") && !tn_token_is(token - 2, "distinct"))
        return "a file name in FROM is not supported: give its folder as the lake, and name the "
               "table without quotes or extension";
    return NULL;
}

static bool rewrite_next(rewriter *r) {
    const char *cause = refusal(r);
    if (cause)
        return tn_sql_fail(r->error, r->source, r->token->start, TN_ERROR_UNSUPPORTED, "%s", cause);
    track_clause(r);
    if (current_level(r)->clause == IN_FROM && starts_time_travel(r->token))
        return rewrite_time_travel(r);
    if (tn_token_is(r->token, "("))
        open_level(r);
    else if (tn_token_is(r->token, ")"))
        close_level(r);
    else if (!rewrite_spelling(r))
        copy_token(r);
    return true;
}

bool tn_dialect_rewrite(tn_arena *arena, tn_sql_source source, tn_token_list tokens,
                        tn_rewritten_sql *rewritten, GError **error) {
    *rewritten = (tn_rewritten_sql){0};
    rewriter r = {.arena = arena,
                  .source = source,
                  .first = tokens.items,
                  .token = tokens.items,
                  .out = rewritten,
                  .error = error};
    TN_PUSH(arena, &r.levels, (level){.clause = IN_OTHER});
    while (r.token->kind != TN_TOKEN_END) {
        if (!rewrite_next(&r))
            return false;
    }
    emit(&r, "");
    g_autoptr(GString) text = g_string_new(NULL);
    for (size_t i = 0; i < rewritten->pieces.n; i++) {
        rewritten->pieces.items[i].start = text->len;
        g_string_append_c(g_string_append(text, rewritten->pieces.items[i].text), ' ');
    }
    rewritten->text = tn_arena_strndup(arena, text->str, text->len);
    return true;
}

const tn_text_piece *tn_dialect_piece_at(const tn_rewritten_sql *rewritten, size_t offset) {
    size_t low = 0, high = rewritten->pieces.n;
    while (high - low > 1) {
        size_t middle = low + (high - low) / 2;
        *(rewritten->pieces.items[middle].start <= offset ? &low : &high) = middle;
    }
    return &rewritten->pieces.items[low];
}
