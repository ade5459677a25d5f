/* A sub-plan that is listed as SQL is known by its tables, filters and joins, not by its aliases
 * alone: STATS-CEB lists different sub-plans of one query under the same aliases. */
#include "bench/estimate/numbers.h"

#include "base/file.h"
#include "base/json.h"
#include "model/optimizer/optimizer.h"

#include <float.h>

typedef struct entry entry;
struct entry {
    double rows;        /* NAN if the file lists the sub-plan without a number */
    const char *sql;    /* as JSON gives it, or NULL */
    const char *place;  /* in the file, for errors */
    const char *query;  /* the name of the query that it is for, or NULL */
    bool is_exclusive;  /* to that query, rather than preferred by it */
    int64_t block;      /* or -1 for whichever has the aliases */
    const char *answer; /* the sub-plan that it has been given for */
    entry *next;        /* under the same key */
};

struct tn_numbers {
    tn_arena *arena;
    tn_numbers_source source;
    bool is_by_aliases;
    GHashTable *entries; /* by sorted aliases, or by canonical SQL */
};

static void add_entry(tn_numbers *numbers, const char *key, entry added) {
    entry *copy = tn_arena_copy(numbers->arena, &added, sizeof added);
    entry *last = g_hash_table_lookup(numbers->entries, key);
    if (!last)
        g_hash_table_insert(numbers->entries, tn_arena_strdup(numbers->arena, key), copy);
    while (last && last->next)
        last = last->next;
    if (last)
        last->next = copy;
}

static void read_json_subplan(tn_numbers *numbers, tn_json_reader *in, const cJSON *json,
                              const char *query) {
    const char *key = numbers->source.are_true_counts && cJSON_HasObjectItem(json, "true_rows")
                          ? "true_rows"
                          : "rows";
    tn_json_require(in, json, TN_JSON_WORDS("aliases"));
    if (!cJSON_HasObjectItem(json, key))
        tn_json_require(in, json, TN_JSON_WORDS(key));
    g_autoptr(GPtrArray) aliases = g_ptr_array_new();
    const cJSON *names = tn_json_array(in, json, "aliases"), *name;
    cJSON_ArrayForEach (name, names) {
        g_ptr_array_add(aliases, (char *)tn_json_text(in, name, NULL, ""));
    }
    g_ptr_array_sort(aliases, tn_compare_texts);
    g_ptr_array_add(aliases, NULL);
    g_autofree char *joined = g_strjoinv(" ", (char **)aliases->pdata);
    add_entry(numbers, joined,
              (entry){.rows = tn_json_number(in, json, key, 0, DBL_MAX, NAN),
                      .sql = tn_json_keep_text(in, numbers->arena, json, "sql", NULL),
                      .place = tn_arena_printf(numbers->arena, "query %s", query),
                      .query = query,
                      .is_exclusive = true,
                      .block = tn_json_integer(in, json, "block", 0, UINT32_MAX, -1)});
}

static bool read_json(tn_numbers *numbers, const char *text, GError **error) {
    g_autoptr(cJSON) json = tn_json_parse(text, numbers->source.path, error);
    if (!json)
        return false;
    numbers->is_by_aliases = true;
    tn_json_reader in = {.root = json, .name = numbers->source.path};
    tn_json_check_version(&in, json, 1);
    const cJSON *estimators = tn_json_array(&in, json, "estimators");
    if (cJSON_GetArraySize(estimators) > 1 && !numbers->source.are_true_counts)
        tn_json_fail_expected(&in, estimators, "the numbers of one estimator");
    const cJSON *owner = estimators && estimators->child ? estimators->child : json;
    tn_json_require(&in, owner, TN_JSON_WORDS("queries"));
    const cJSON *queries = tn_json_array(&in, owner, "queries"), *query, *subplan;
    cJSON_ArrayForEach (query, queries) {
        tn_json_require(&in, query, TN_JSON_WORDS("name", "subplans"));
        const char *name = tn_arena_strdup(numbers->arena, tn_json_text(&in, query, "name", ""));
        const cJSON *subplans = tn_json_array(&in, query, "subplans");
        cJSON_ArrayForEach (subplan, subplans) {
            read_json_subplan(numbers, &in, subplan, name);
        }
    }
    return tn_json_finish(&in, error);
}

/* Published sub-plans lack the NULL tests that an optimizer derives from the joins above them. */
static const char *key_by_sql(const tn_join_block *block, tn_input_set set) {
    tn_estimation as_written = *block->estimation;
    as_written.hides_key_null_tests = true;
    tn_join_block copy = *block;
    copy.estimation = &as_written;
    return tn_join_block_canonical_sql(&copy, set);
}

static bool add_statement(tn_numbers *numbers, tn_catalog *catalog, const tn_statement *statement,
                          entry added, GError **error) {
    g_autoptr(tn_plan) plan = tn_sql_bind(catalog, statement, error);
    if (!plan || !tn_optimizer_rewrite(plan, &(tn_optimizer_options){0}, error))
        return false;
    g_autoptr(tn_estimation) estimation = tn_estimation_new(NULL, plan, false);
    tn_optimizer_estimate(plan, estimation);
    tn_join_block *block = tn_estimation_block_of(estimation, tn_workload_result(plan));
    if (!block)
        return tn_fail(error, TN_ERROR_INPUT, "%s: %s: the query counts more than a join of tables",
                       numbers->source.path, added.place);
    add_entry(numbers, key_by_sql(block, tn_join_block_all(block)), added);
    return true;
}

static const char *query_at(tn_query_list workload, int64_t position) {
    for (size_t i = 0; position >= 0 && i < workload.n; i++) {
        if (workload.items[i].name && position-- == 0)
            return workload.items[i].name;
    }
    return NULL;
}

/* A published list may name tables that this lake lacks, so only a list of no use is an error. */
static bool add_listed(tn_numbers *numbers, tn_catalog *catalog, tn_query_list listed,
                       bool is_workload, GError **error) {
    g_autoptr(GError) first_error = NULL;
    for (size_t i = 0; i < listed.n; i++) {
        const tn_listed_query *line = &listed.items[i];
        if (!line->name || isnan(line->count))
            continue;
        entry added = {line->count, .place = tn_arena_printf(numbers->arena, "number %zu", i + 1),
                       is_workload ? line->name : query_at(numbers->source.workload, line->parent),
                       is_workload, .block = -1};
        if (!add_statement(numbers, catalog, &line->statement, added,
                           first_error ? NULL : &first_error) &&
            is_workload)
            break;
    }
    if (first_error && (is_workload || g_hash_table_size(numbers->entries) == 0)) {
        g_propagate_error(error, g_steal_pointer(&first_error));
        return false;
    }
    return g_hash_table_size(numbers->entries) > 0 ||
           tn_fail(error, TN_ERROR_INPUT,
                   "%s: expected JSON, a number on each line, or lines such as count||SQL",
                   numbers->source.path);
}

static bool read_lines(tn_numbers *numbers, const char *path, tn_query_list *lines,
                       GError **error) {
    return tn_workload_read(numbers->arena, (tn_name_list){.items = &path, .n = 1}, lines, error);
}

static bool read_bare_numbers(tn_numbers *numbers, tn_catalog *catalog, char *text,
                              GError **error) {
    const tn_numbers_source *source = &numbers->source;
    tn_query_list all = source->workload, listed = {0};
    if (source->subplans && !read_lines(numbers, source->subplans, &all, error))
        return false;
    if (all.n == 0)
        return tn_fail(error, TN_ERROR_INPUT,
                       "%s: bare numbers need the list of sub-plans that they are for: give "
                       "subplans=FILE",
                       source->path);
    for (size_t i = 0; i < all.n; i++) {
        if (all.items[i].name)
            TN_PUSH(numbers->arena, &listed, all.items[i]);
    }
    g_auto(GStrv) lines = g_strsplit(g_strchomp(text), "\n", -1);
    size_t n_lines = g_strv_length(lines);
    if (n_lines != listed.n)
        return tn_fail(
            error, TN_ERROR_INPUT,
            "%s: numbers are matched by position, so expected %zu, one for each query of "
            "%s; found %zu",
            source->path, listed.n, source->subplans ? source->subplans : "the workload", n_lines);
    for (size_t i = 0; i < listed.n; i++) {
        char *end;
        double rows = listed.items[i].count = g_ascii_strtod(g_strstrip(lines[i]), &end);
        if (end == lines[i] || *end || !isfinite(rows) || rows < 0)
            return tn_fail(error, TN_ERROR_INPUT,
                           "%s:%zu: expected a number of rows, found \"%.40s\"", source->path,
                           i + 1, lines[i]);
    }
    return add_listed(numbers, catalog, listed, !source->subplans, error);
}

static bool read_any(tn_numbers *numbers, tn_catalog *catalog, char *text, GError **error) {
    const char *first = text + strspn(text, " \t\r\n");
    if (*first == '{')
        return read_json(numbers, text, error);
    if (!strstr(text, "||"))
        return read_bare_numbers(numbers, catalog, text, error);
    tn_query_list listed;
    return read_lines(numbers, numbers->source.path, &listed, error) &&
           add_listed(numbers, catalog, listed, false, error);
}

tn_numbers *tn_numbers_read(tn_catalog *catalog, const tn_numbers_source *source, GError **error) {
    g_autoptr(tn_numbers) numbers = g_new(tn_numbers, 1);
    *numbers =
        (tn_numbers){tn_arena_new(), *source, .entries = g_hash_table_new(g_str_hash, g_str_equal)};
    g_autofree char *text = tn_file_read_text(source->path, error);
    return text && read_any(numbers, catalog, text, error) ? g_steal_pointer(&numbers) : NULL;
}

void tn_numbers_free(tn_numbers *numbers) {
    if (!numbers)
        return;
    g_hash_table_unref(numbers->entries);
    tn_arena_free(numbers->arena);
    g_free(numbers);
}

static bool is_for(const entry *candidate, const char *query, const tn_join_block *block) {
    return g_strcmp0(candidate->query, query) == 0 &&
           (candidate->block < 0 || candidate->block == block->index);
}

/* Aliases without a block must not fit two different sub-plans of their query. */
static bool is_reused(tn_numbers *numbers, entry *found, const tn_join_block *block,
                      tn_input_set set) {
    if (!numbers->is_by_aliases || found->block >= 0 ||
        tn_join_block_scans(block, set, true).n > tn_bitset_size(set))
        return false;
    const char *sql = key_by_sql(block, set);
    if (!found->answer)
        found->answer = tn_arena_strdup(numbers->arena, sql);
    return strcmp(found->answer, sql) != 0;
}

/* Operators above one block, such as a grouping and its LIMIT, share their aliases. Returns the
 * sub-plan's SQL if that tells its entry from the query's others, and otherwise NULL. */
static const char *telling_sql(const entry *first, const char *query, const tn_join_block *block,
                               tn_input_set set) {
    size_t n_with_sql = 0;
    for (const entry *each = first; each; each = each->next)
        n_with_sql += each->sql && is_for(each, query, block);
    const char *sql = n_with_sql > 1 ? tn_join_block_sql(block, set) : NULL;
    for (const entry *each = first; sql && each; each = each->next) {
        if (is_for(each, query, block) && g_strcmp0(each->sql, sql) == 0)
            return sql;
    }
    return NULL;
}

bool tn_numbers_find(tn_numbers *numbers, const char *query, const tn_join_block *block,
                     tn_input_set set, double *rows, GError **error) {
    const char *name = tn_join_block_name(block, set);
    entry *first = g_hash_table_lookup(numbers->entries,
                                       numbers->is_by_aliases ? name : key_by_sql(block, set));
    bool has_own = false;
    for (const entry *each = first; each; each = each->next)
        has_own |= is_for(each, query, block);
    const char *sql = telling_sql(first, query, block, set);
    entry *found = NULL, *rival = NULL;
    for (entry *each = first; each && !rival; each = each->next) {
        if (has_own ? !is_for(each, query, block) : each->is_exclusive)
            continue;
        if (isnan(each->rows) || (sql && g_strcmp0(each->sql, sql) != 0))
            continue;
        if (found && found->rows != each->rows)
            rival = each;
        found = found ? found : each;
    }
    bool is_ambiguous = rival || (found && is_reused(numbers, found, block, set));
    *rows = found && !is_ambiguous ? found->rows : NAN;
    if (!is_ambiguous || numbers->source.skips_ambiguous)
        return true;
    if (rival)
        return tn_fail(error, TN_ERROR_INPUT,
                       "%s: sub-plan \"%s\" is ambiguous: %s gives %.10g rows and %s gives %.10g",
                       numbers->source.path, name, found->place, found->rows, rival->place,
                       rival->rows);
    return tn_fail(error, TN_ERROR_INPUT,
                   "%s: %s: aliases \"%s\" are ambiguous, as several join blocks have them: give "
                   "\"block\"",
                   numbers->source.path, found->place, name);
}
