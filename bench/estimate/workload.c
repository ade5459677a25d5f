#include "bench/estimate/workload.h"

#include "bench/estimate/qgen.h"
#include "bench/sql_files.h"

#include <math.h>

#define NUMBER "([0-9]+(?:\\.[0-9]*)?(?:e[-+]?[0-9]+)?)"
static const char COUNTED_LINE[] = "^\\s*" NUMBER "\\s*\\|\\|(?=\\s*(?:select|with)\\b)";
/* Digits after || end a query only behind its semicolon: before it, they are concatenated. */
static const char SUBPLAN_LINE[] = "\\|\\|\\s*([0-9]{1,15})\\s*(?:\\|\\|\\s*" NUMBER ")?\\s*$";

typedef struct {
    size_t start, end; /* in the file's bytes */
    double count;
    int64_t parent;
} annotation;
typedef TN_LIST(annotation) annotation_list;

static double group_number(const GMatchInfo *match, int group) {
    g_autofree char *text = g_match_info_fetch(match, group);
    return text && *text ? g_ascii_strtod(text, NULL) : NAN;
}

/* Turns the matched text into the end of a statement, so that no other text moves. */
static void blank_out(char *line, const GMatchInfo *match) {
    int start, end;
    g_match_info_fetch_pos(match, 0, &start, &end);
    memset(line + start, ' ', (size_t)(end - start));
    line[start] = ';';
}

static bool follows_semicolon(const char *line, const GMatchInfo *match) {
    int at;
    g_match_info_fetch_pos(match, 0, &at, NULL);
    while (at > 0 && g_ascii_isspace(line[at - 1]))
        at--;
    return at > 0 && line[at - 1] == ';';
}

/* Whether each line is a whole query with a parent, so that semicolons may be left out. */
static bool lists_only_subplans(const char *text, const GRegex *subplan) {
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
    for (char **line = lines; *line; line++) {
        g_strstrip(*line);
        if (**line &&
            (g_ascii_strncasecmp(*line, "select count(*)", strlen("select count(*)")) != 0 ||
             !g_regex_match(subplan, *line, 0, NULL)))
            return false;
    }
    return true;
}

static annotation_list take_annotations(tn_arena *arena, char *text) {
    annotation_list found = {0};
    if (!strstr(text, "||"))
        return found;
    g_autoptr(GRegex) counted = g_regex_new(COUNTED_LINE, G_REGEX_CASELESS, 0, NULL);
    g_autoptr(GRegex) subplan = g_regex_new(SUBPLAN_LINE, G_REGEX_CASELESS, 0, NULL);
    bool needs_semicolon = !lists_only_subplans(text, subplan);
    for (char *line = text, *end; *line; line = end + (*end != '\0')) {
        end = strchrnul(line, '\n');
        annotation note = {(size_t)(line - text), (size_t)(end - text), NAN, -1};
        g_autoptr(GMatchInfo) match = NULL;
        if (g_regex_match_full(counted, line, end - line, 0, 0, &match, NULL)) {
            note.count = group_number(match, 1);
        } else {
            g_clear_pointer(&match, g_match_info_unref);
            if (!g_regex_match_full(subplan, line, end - line, 0, 0, &match, NULL) ||
                (needs_semicolon && !follows_semicolon(line, match)))
                continue;
            note.parent = (int64_t)group_number(match, 1);
            note.count = group_number(match, 2);
        }
        blank_out(line, match);
        TN_PUSH(arena, &found, note);
    }
    return found;
}

static void name_queries(tn_arena *arena, const char *path, bool is_only_file,
                         tn_listed_query *queries, size_t n) {
    const char *stem = tn_sql_file_stem(arena, path);
    size_t n_queries = 0, number = 0;
    for (size_t i = 0; i < n; i++)
        n_queries += tn_statement_has_plan(&queries[i].statement);
    for (size_t i = 0; i < n; i++) {
        if (!tn_statement_has_plan(&queries[i].statement))
            continue;
        queries[i].name = n_queries == 1 ? stem
                          : is_only_file ? tn_arena_printf(arena, "%zu", ++number)
                                         : tn_arena_printf(arena, "%s.%zu", stem, ++number);
    }
}

static bool add_statements(tn_arena *arena, tn_sql_source source, annotation_list notes,
                           tn_query_list *workload, GError **error) {
    tn_statement_list statements = {0};
    if (!tn_sql_split(arena, source, &statements, error))
        return false;
    if (statements.n == 0)
        return tn_fail(error, TN_ERROR_INPUT, "%s: holds no SQL statement", source.name);
    for (size_t i = 0, note = 0; i < statements.n; i++) {
        tn_listed_query query = {.statement = statements.items[i], .count = NAN, .parent = -1};
        while (note < notes.n && notes.items[note].end < query.statement.start)
            note++;
        if (note < notes.n && notes.items[note].start < query.statement.end) {
            query.count = notes.items[note].count;
            query.parent = notes.items[note++].parent;
        }
        TN_PUSH(arena, workload, query);
    }
    return true;
}

static bool read_file(tn_arena *arena, const char *path, bool is_only_file, tn_query_list *workload,
                      GError **error) {
    g_autofree char *raw = tn_sql_read_file(path, error);
    if (!raw)
        return false;
    char *text = tn_arena_strdup(arena, raw);
    tn_qgen_attach_limits(text);
    size_t first = workload->n;
    if (!add_statements(arena, (tn_sql_source){.name = path, .text = text},
                        take_annotations(arena, text), workload, error))
        return false;
    name_queries(arena, path, is_only_file, workload->items + first, workload->n - first);
    return true;
}

bool tn_workload_of_text(tn_arena *arena, tn_sql_source source, const char *path,
                         tn_query_list *workload, GError **error) {
    *workload = (tn_query_list){0};
    if (!add_statements(arena, source, (annotation_list){0}, workload, error))
        return false;
    name_queries(arena, path, true, workload->items, workload->n);
    return true;
}

bool tn_workload_read(tn_arena *arena, tn_name_list paths, tn_query_list *workload,
                      GError **error) {
    *workload = (tn_query_list){0};
    for (size_t i = 0; i < paths.n; i++) {
        tn_name_list files;
        if (!tn_sql_files_list(arena, paths.items[i], &files, error))
            return false;
        for (size_t j = 0; j < files.n; j++) {
            if (!read_file(arena, files.items[j], paths.n == 1 && files.n == 1, workload, error))
                return false;
        }
    }
    return true;
}

static tn_node *without_projections(tn_node *node) {
    while (node->predicate.n == 0 && node->limit == TN_NO_LIMIT &&
           (node->kind == TN_NODE_PROJECT || node->kind == TN_NODE_SORT ||
            node->kind == TN_NODE_WITH || node->kind == TN_NODE_FILTER))
        node = node->children.items[node->kind == TN_NODE_WITH];
    return node;
}

tn_node *tn_workload_result(const tn_plan *plan) {
    tn_node *node = without_projections(plan->root);
    if (node->kind != TN_NODE_AGGREGATE || node->aggregate.keys.n > 0 ||
        node->aggregate.columns.n != 1 || node->predicate.n > 0)
        return node;
    const tn_aggregate_call *call = &node->aggregate.columns.items[0].call;
    bool counts_rows = call->function == TN_AGGREGATE_COUNT && call->args.n == 0;
    return counts_rows ? without_projections(node->children.items[0]) : node;
}
