/* Chooses how to count a set: from the cache, factorized, or by the engine. */
#include "bench/truth/counter.h"

#include "engine/runtime/engine.h"
#include "model/optimizer/optimizer.h"
#include "model/sql/sql.h"

/* Beyond these the keys would not fit in memory, while the engine may stream them. */
static const double MAX_LOADED_KEYS = 2e8, MAX_DIRECT_IDS = 1e8;

tn_truth *tn_truth_new(tn_table_cache *tables, size_t n_threads) {
    tn_truth *truth = g_new(tn_truth, 1);
    *truth = (tn_truth){tables, tn_count_cache_new(), MAX(1, n_threads)};
    return truth;
}

void tn_truth_free(tn_truth *truth) {
    if (truth)
        tn_count_cache_free(truth->counts);
    g_free(truth);
}

static void add_table(tn_block_counter *counter, const tn_table *table) {
    for (size_t i = 0; i < counter->tables.n; i++) {
        if (counter->tables.items[i] == table)
            return;
    }
    TN_PUSH(counter->arena, &counter->tables, (tn_table *)table);
}

/* An integer key whose values lie close together needs no dictionary. */
static tn_key_ids ids_for_class(const tn_plan *plan, const tn_block_class *class) {
    double min = INFINITY, max = -INFINITY, rows = 0;
    for (size_t i = 0; i < class->members.n; i++) {
        const tn_slot_info *origin = &plan->slots.items[class->members.items[i]->slot];
        if (!origin->table || !origin->table->statistics || !tn_type_is_integer(origin->type))
            continue;
        min = MIN(min, origin->table->statistics->columns[origin->column].min);
        max = MAX(max, origin->table->statistics->columns[origin->column].max);
        rows += origin->table->statistics->rows;
    }
    bool is_dense = min <= max && max - min < MIN(4 * rows, MAX_DIRECT_IDS) && fabs(min) < 0x1p53;
    return is_dense ? tn_key_ids_new((int64_t)min, (uint32_t)(max - min) + 1)
                    : tn_key_ids_new(0, 0);
}

static void use_key(tn_block_counter *counter, tn_input_set input, const tn_expr *value) {
    size_t at = tn_bitset_first(input);
    TN_PUSH(counter->arena, &counter->uses[at], (tn_key_use){counter->n_keys, value});
    counter->factors[at].keys |= UINT64_C(1) << counter->n_keys;
}

static void find_keys(tn_block_counter *counter) {
    const tn_join_block *block = counter->block;
    for (; counter->n_keys < MIN(block->classes.n, TN_FACTORIZED_MAX_KEYS); counter->n_keys++) {
        const tn_block_class *class = &block->classes.items[counter->n_keys];
        counter->keys[counter->n_keys] = ids_for_class(block->estimation->plan, class);
        for (size_t i = 0; i < class->members.n; i++)
            use_key(counter, block->input_of[class->members.items[i]->slot],
                    class->members.items[i]);
    }
    for (size_t i = 0; i < block->conditions.n; i++) {
        const tn_block_condition *condition = &block->conditions.items[i];
        if (tn_join_block_class_of(block, condition) >= 0)
            continue;
        if (!tn_block_condition_is_edge(condition) || counter->n_keys == TN_FACTORIZED_MAX_KEYS) {
            TN_PUSH(counter->arena, &counter->residuals, condition);
            continue;
        }
        use_key(counter, condition->left, condition->key.left);
        use_key(counter, condition->right, condition->key.right);
        counter->keys[counter->n_keys++] = tn_key_ids_new(0, 0);
    }
}

tn_block_counter *tn_block_counter_new(tn_truth *truth, const tn_join_block *block,
                                       double timeout_s) {
    tn_arena *arena = tn_arena_new();
    tn_block_counter *counter = TN_NEW(arena, tn_block_counter);
    *counter = (tn_block_counter){truth,
                                  block,
                                  timeout_s,
                                  arena,
                                  .uses = TN_NEW_ARRAY(arena, tn_key_use_list, block->inputs.n),
                                  .factors = TN_NEW_ARRAY(arena, tn_factor, block->inputs.n)};
    tn_scan_list scans = tn_join_block_scans(block, tn_join_block_all(block), true);
    for (size_t i = 0; i < scans.n; i++)
        add_table(counter, scans.items[i]->table);
    find_keys(counter);
    return counter;
}

void tn_block_counter_free(tn_block_counter *counter) {
    if (!counter)
        return;
    for (size_t key = 0; key < counter->n_keys; key++) {
        tn_key_ids_clear(&counter->keys[key]);
        for (size_t i = 0; i < counter->block->inputs.n; i++)
            g_free(counter->factors[i].ids[key]);
    }
    tn_arena_free(counter->arena);
}

bool tn_block_counter_run(const tn_block_counter *counter, const char *sql, tn_batch_sink sink,
                          GError **error) {
    g_autoptr(tn_catalog) catalog = tn_catalog_new();
    for (size_t i = 0; i < counter->tables.n; i++) {
        if (!tn_catalog_declare(catalog, counter->tables.items[i], error))
            return false;
    }
    g_autoptr(tn_plan) plan = tn_sql_bind_text(catalog, (tn_sql_source){"<sub-plan>", sql}, error);
    if (!plan || !tn_optimize(plan, &(tn_optimizer_options){0}, error))
        return false;
    g_autoptr(tn_job) job = tn_job_plain(plan, 1, (uint32_t)counter->truth->n_threads, error);
    g_autoptr(tn_arena) arena = tn_arena_new();
    g_autoptr(tn_schedulers) schedulers = tn_schedulers_new();
    tn_engine_options options = {
        .run.policy = tn_schedulers_choose(schedulers, arena, "round-robin", NULL, NULL),
        .results = sink,
        .timeout_s = counter->timeout_s,
    };
    g_autoptr(tn_outcome) outcome = job ? tn_engine_run_or_fail(job, &options, error) : NULL;
    return outcome;
}

static bool accept_count(void *rows, const tn_batch *batch, G_GNUC_UNUSED GError **error) {
    if (batch->n_rows > 0)
        *(double *)rows = (double)batch->columns[0].i64[0];
    return true;
}

static bool can_factorize(const tn_block_counter *counter, tn_input_set set) {
    const tn_join_block *block = counter->block;
    for (size_t i = 0; i < counter->residuals.n; i++) {
        if (tn_block_condition_applies(counter->residuals.items[i], set))
            return false;
    }
    double keys = 0;
    for (tn_input_set rest = set | counter->loaded; rest; rest &= rest - 1) {
        size_t input = tn_bitset_first(rest);
        const tn_node *scan = tn_join_block_scan(block, input);
        if (scan && scan->scan.table->statistics)
            keys += scan->scan.table->statistics->rows * (double)counter->uses[input].n;
    }
    bool is_lone_operator = block->inputs.n == 1 && !tn_join_block_scan(block, 0);
    return block->classes.n <= TN_FACTORIZED_MAX_KEYS && keys <= MAX_LOADED_KEYS &&
           !is_lone_operator;
}

static const char *sql_to_run(const tn_block_counter *counter, tn_input_set set) {
    return tn_bitset_size(set) == 1 ? tn_join_block_sql(counter->block, set)
                                    : tn_join_block_grouped_sql(counter->block, set);
}

static bool compute(tn_block_counter *counter, tn_input_set set, double *rows, GError **error) {
    tn_factorized_order order;
    if (!can_factorize(counter, set) || !tn_factorized_plan(counter->factors, set, &order))
        return tn_block_counter_run(counter, sql_to_run(counter, set),
                                    (tn_batch_sink){accept_count, rows}, error);
    for (tn_input_set rest = set & ~counter->loaded; rest; rest &= rest - 1) {
        if (!tn_block_counter_load(counter, tn_bitset_first(rest), error))
            return false;
        counter->loaded |= rest & -rest;
    }
    *rows = tn_factorized_count(counter->factors, counter->keys, &order);
    return true;
}

static bool open_counts(tn_block_counter *counter, GError **error) {
    for (size_t i = 0; i < counter->tables.n; i++) {
        const tn_table *table = counter->tables.items[i];
        if (!table->source)
            return tn_fail(error, TN_ERROR_INPUT,
                           "needs the rows of %s, but has only its schema or statistics",
                           table->name);
        for (size_t j = 0; j < i; j++) {
            if (strcmp(table->name, counter->tables.items[j]->name) == 0)
                return tn_fail(error, TN_ERROR_UNSUPPORTED,
                               "cannot count a join of two snapshots of %s", table->name);
        }
    }
    counter->counts = tn_count_cache_open(counter->truth->counts, counter->tables, error);
    return counter->counts;
}

bool tn_block_counter_count(tn_block_counter *counter, tn_input_set set, double *rows,
                            GError **error) {
    if (!counter->counts && !open_counts(counter, error))
        return false;
    const char *sql = tn_join_block_canonical_sql(counter->block, set);
    if (tn_count_file_find(counter->counts, sql, rows))
        return true;
    if (!compute(counter, set, rows, error))
        return false;
    tn_count_file_add(counter->counts, sql, *rows);
    return true;
}
