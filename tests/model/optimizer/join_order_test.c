/* The join search against brute force, on random graphs with random row counts. */
#include "model/estimators/estimation.h"
#include "model/optimizer/optimizer.h"
#include "model/optimizer/validate.h"
#include "model/sql/sql.h"
#include "tests/support/support.h"

#include <math.h>

enum { MAX_TABLES = 7, N_SETS = 1 << MAX_TABLES, N_GRAPHS = 60 };

/* The sum of the joins' rows, which brute force can minimize too. */
static tn_cost joined_rows(G_GNUC_UNUSED const tn_cost_settings *settings, const tn_node *node) {
    return (tn_cost){.cpu = node->kind == TN_NODE_JOIN ? node->rows : 0};
}

static double only_cpu(tn_cost cost) {
    return cost.cpu;
}

static const tn_cost_model output_rows = {.node_cost = joined_rows, .weigh = only_cpu};

static tn_catalog *catalog_of_one_table(void) {
    GString *ddl = g_string_new("CREATE TABLE t (c0 INTEGER");
    for (int i = 1; i < MAX_TABLES; i++)
        g_string_append_printf(ddl, ", c%d INTEGER", i);
    g_autofree char *text = g_string_free(g_string_append_c(ddl, ')'), FALSE);
    tn_catalog *catalog = tn_catalog_new();
    cr_assert(tn_sql_load_schema(catalog, (tn_sql_source){"schema", text}, NULL));
    return catalog;
}

static tn_plan *bind(tn_catalog *catalog, const char *sql) {
    g_autoptr(GError) error = NULL;
    tn_plan *plan = tn_sql_bind_text(catalog, (tn_sql_source){"sql", sql}, &error);
    tn_test_assert_ok(error);
    return plan;
}

typedef struct {
    unsigned n_tables, neighbours[MAX_TABLES];
    double rows[N_SETS];
    const char *sql;
} graph;

/* Each edge has columns of its own, so that no equalities follow from others. */
static graph random_graph(GRand *random) {
    graph g = {.n_tables = (unsigned)g_rand_int_range(random, 3, MAX_TABLES + 1)};
    g_autoptr(GString) sql = g_string_new("SELECT count(*) FROM t t0");
    for (unsigned i = 1; i < g.n_tables; i++) {
        g_string_append_printf(sql, " JOIN t t%u ON true", i);
        unsigned parent = (unsigned)g_rand_int_range(random, 0, (int)i);
        for (unsigned k = 0; k < i; k++) {
            if (k != parent && g_rand_int_range(random, 0, 4) > 0)
                continue;
            g_string_append_printf(sql, " AND t%u.c%u = t%u.c%u", i, k, k, i);
            g.neighbours[i] |= 1U << k;
            g.neighbours[k] |= 1U << i;
        }
    }
    for (size_t set = 1; set < N_SETS; set++)
        g.rows[set] = floor(exp(g_rand_double_range(random, 1, 14)));
    g.sql = tn_arena_strdup(tn_test_arena(), sql->str);
    return g;
}

/* Infinite for a set that only a cross product could form. */
static double least_cost(const graph *g, unsigned set) {
    if (!(set & (set - 1)))
        return 0;
    double least = INFINITY;
    for (unsigned left = (set - 1) & set; left > set / 2; left = (left - 1) & set) {
        bool is_joined = false;
        for (unsigned i = 0; i < g->n_tables; i++)
            is_joined |= (left >> i & 1) && (g->neighbours[i] & set & ~left);
        if (is_joined)
            least = fmin(least, least_cost(g, left) + least_cost(g, set & ~left));
    }
    return least + g->rows[set];
}

static void set_every_count(const graph *g, tn_optimizer_options *options) {
    for (unsigned set = 1; set < 1U << g->n_tables; set++) {
        const char *aliases = "";
        for (unsigned i = 0; i < g->n_tables; i++)
            aliases =
                set >> i & 1 ? tn_arena_printf(tn_test_arena(), "%s t%u", aliases, i) : aliases;
        TN_PUSH(tn_test_arena(), &options->row_overrides, (tn_row_override){aliases, g->rows[set]});
    }
}

Test(join_order, is_the_cheapest_without_cross_products) {
    g_autoptr(tn_catalog) catalog = catalog_of_one_table();
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (int i = 0; i < N_GRAPHS; i++) {
        graph g = random_graph(random);
        tn_optimizer_options options = {.cost_model = &output_rows};
        set_every_count(&g, &options);
        g_autoptr(tn_plan) plan = bind(catalog, g.sql);
        cr_assert(tn_optimize(plan, &options, NULL));
        double cost = 0;
        for (size_t id = 0; id < plan->nodes.n; id++)
            cost += plan->nodes.items[id]->cost.cpu;
        cr_assert_eq(cost, least_cost(&g, (1U << g.n_tables) - 1), "%s", g.sql);
    }
}

static tn_join_block *block_with(tn_plan *plan, tn_estimation *estimation, const double rows[8]) {
    tn_optimizer_estimate(plan, estimation);
    const tn_join_block *asked = estimation->blocks.items[0];
    tn_join_block *block =
        tn_join_block_new(estimation, tn_join_block_inputs(asked), tn_join_block_conditions(asked),
                          tn_join_block_outputs(asked));
    for (tn_input_set set = 1; set < 8; set++)
        tn_join_block_set_rows(block, set, rows[set]);
    return block;
}

/* Oracle: by hand. The estimates join a with b first, which has 5,000 rows where b with c has 20.
 */
Test(join_order, regret_prices_the_chosen_order_with_the_true_rows) {
    g_autoptr(tn_catalog) catalog = catalog_of_one_table();
    g_autoptr(tn_plan) plan =
        bind(catalog, "SELECT count(*) FROM t a, t b, t c WHERE a.c0 = b.c0 AND b.c1 = c.c1");
    tn_optimizer_options options = {.cost_model = &output_rows};
    cr_assert(tn_optimizer_rewrite(plan, &options, NULL));
    g_autoptr(tn_estimation) guess = tn_estimation_new(NULL, plan, false);
    g_autoptr(tn_estimation) truth = tn_estimation_new(NULL, plan, false);
    tn_regret regret = tn_optimizer_regret(
        plan, block_with(plan, guess, (double[]){0, 9, 9, 10, 9, 81, 100, 50}),
        block_with(plan, truth, (double[]){0, 9, 9, 5000, 9, 81, 20, 30}), &options);
    cr_expect_eq(regret.chosen_cost, 5030);
    cr_expect_eq(regret.best_cost, 50);
    cr_expect_eq(regret.n_joins, 2);
}

static size_t count_joins_with_keys(const tn_plan *plan) {
    size_t n = 0;
    for (size_t i = 0; i < plan->nodes.n; i++)
        n += plan->nodes.items[i]->kind == TN_NODE_JOIN && plan->nodes.items[i]->join.keys.n > 0;
    return n;
}

Test(join_order, more_tables_than_a_block_holds_need_no_cross_product) {
    g_autoptr(tn_catalog) catalog = catalog_of_one_table();
    g_autoptr(GString) sql = g_string_new("SELECT count(*) FROM t t0");
    for (int i = 1; i < 150; i++)
        g_string_append_printf(sql, " %s JOIN t t%d ON t%d.c%d = t%d.c1", i % 7 ? "" : "LEFT", i,
                               i / 2, i % 5, i);
    g_autoptr(tn_plan) plan = bind(catalog, sql->str);
    cr_assert(tn_optimize(plan, &(tn_optimizer_options){.n_workers = 3}, NULL));
    cr_expect(tn_plan_validate(plan, 3, NULL));
    cr_expect_eq(count_joins_with_keys(plan), 149);
}

Test(join_order, every_job_query_plans_from_its_schema) {
    const char *folder = tn_test_data("workloads/job");
    g_autoptr(tn_catalog) catalog = tn_catalog_new();
    cr_assert(tn_sql_load_schema_file(catalog, tn_test_data("workloads/job/schema.sql"), NULL));
    g_autoptr(GDir) files = g_dir_open(folder, 0, NULL);
    size_t n_queries = 0;
    for (const char *name; (name = g_dir_read_name(files));) {
        if (name[0] != 'q')
            continue;
        g_autoptr(tn_plan) plan =
            bind(catalog, tn_test_read(tn_arena_printf(tn_test_arena(), "%s/%s", folder, name)));
        cr_assert(tn_optimize(plan, &(tn_optimizer_options){.n_workers = 3}, NULL), "%s", name);
        cr_expect(tn_plan_validate(plan, 3, NULL), "%s", name);
        size_t n_scans = 0;
        for (size_t i = 0; i < plan->nodes.n; i++)
            n_scans += plan->nodes.items[i]->kind == TN_NODE_SCAN;
        cr_expect_eq(count_joins_with_keys(plan) + 1, n_scans, "%s", name);
        n_queries++;
    }
    cr_expect_eq(n_queries, 113);
}

static void expect_fault(const tn_plan *plan, const char *fault) {
    g_autoptr(GError) error = NULL;
    cr_assert(!tn_plan_validate(plan, 3, &error));
    tn_test_assert_contains(error->message, fault);
}

Test(validate, finds_what_a_faulty_rule_would_do) {
    g_autoptr(tn_catalog) catalog = catalog_of_one_table();
    g_autoptr(tn_plan) plan = bind(catalog, "SELECT a.c2 FROM t a JOIN t b ON a.c0 = b.c1");
    tn_optimizer_options options = {.n_workers = 3, .join_distribution = TN_JOIN_SHUFFLE};
    cr_assert(tn_optimize(plan, &options, NULL) && tn_plan_validate(plan, 3, NULL));
    tn_node *join = plan->root->children.items[0], *build = join->children.items[1];
    build->exchange.keys.n = 0;
    expect_fault(plan, "not hashed on the same keys");
    join->join.distribution = TN_JOIN_BROADCAST;
    expect_fault(plan, "not broadcast");
    build->outputs.n = 0;
    expect_fault(plan, "no child passes on");
    plan->slots.items[join->join.keys.items[0].left->slot].type = TN_TYPE(DATE);
    expect_fault(plan, "types disagree");
}
