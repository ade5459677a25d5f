/* model/plan/plan.h: a query as a tree of operators.
 *
 * The binder makes a logical plan, and the optimizer turns it into a physical one with the same
 * node type: it removes APPLY, adds exchanges and fills in the fields marked "physical".
 *
 * Every node first does the work of its kind. Then, as in StarRocks, it drops the rows that fail
 * its `predicate`, stops after its `limit`, and passes on its `outputs`. */
#pragma once
#include "model/catalog/table.h"
#include "vector/aggregate.h"

typedef struct tn_node tn_node;
typedef TN_LIST(tn_node *) tn_node_list;

/* What an estimator says of a node beyond its rows, such as column statistics. */
typedef struct tn_estimate tn_estimate;

typedef enum {
    TN_NODE_SCAN,
    TN_NODE_VALUES,
    TN_NODE_FILTER, /* has no work but its predicate */
    TN_NODE_PROJECT,
    TN_NODE_JOIN,  /* children: probe (left), build (right) */
    TN_NODE_APPLY, /* logical only. Children: outer rows, a subquery that may read their slots */
    TN_NODE_AGGREGATE,
    TN_NODE_REPEAT,
    TN_NODE_WINDOW,
    TN_NODE_SORT,  /* with a limit, a TopN */
    TN_NODE_LIMIT, /* has no work but its offset and limit */
    TN_NODE_SET,
    TN_NODE_ASSERT_ONE_ROW, /* fails on a second row, and gives a row of NULLs for none */
    TN_NODE_WITH,           /* children: a CTE's definition, then the plan that reads it */
    TN_NODE_CTE_SCAN,
    TN_NODE_EXCHANGE, /* physical only */
} tn_node_kind;

#define TN_NO_LIMIT INT64_C(-1)

typedef struct {
    tn_slot slot;
    const tn_expr *expr;
} tn_projection;
typedef TN_LIST(tn_projection) tn_projection_list;

typedef struct {
    tn_slot slot;
    bool descending, nulls_first;
} tn_sort_key;
typedef TN_LIST(tn_sort_key) tn_sort_key_list;

/* A join's promise that probe rows whose key is not among the build's keys match nothing, so that
 * a scan below may drop them. The scan starts only when every worker has finished the build. */
typedef struct {
    uint32_t id; /* from 0, within the plan */
    const tn_node *join;
    size_t key;   /* a position in the join's keys */
    tn_slot slot; /* the scanned column, of the key's type */
} tn_runtime_filter;

typedef struct {
    const tn_table *table;
    const char *alias;
    tn_index_list columns;   /* positions in the table of the columns read, for the predicate too */
    tn_slot_list slots;      /* the slot of each of those */
    tn_file_selection files; /* physical: what is left after pruning */
    TN_LIST(tn_runtime_filter) runtime_filters; /* physical */
} tn_scan;

/* Constant rows. One worker makes them. */
typedef struct {
    tn_slot_list slots;
    TN_LIST(tn_expr_list) rows;
} tn_values;

/* Adds computed columns. Its outputs may name its child's as well. */
typedef struct {
    tn_projection_list columns;
} tn_project;

typedef enum {
    TN_JOIN_INNER, /* a cross join has no conditions */
    TN_JOIN_LEFT,
    TN_JOIN_RIGHT,
    TN_JOIN_FULL,
    TN_JOIN_LEFT_SEMI,
    TN_JOIN_LEFT_ANTI,
    TN_JOIN_RIGHT_SEMI,
    TN_JOIN_RIGHT_ANTI,
    TN_JOIN_NULL_AWARE_ANTI, /* NOT IN: keeps the left rows whose mark would be false */
    TN_JOIN_MARK,            /* every left row once, with its mark */
} tn_join_kind;

typedef enum { TN_JOIN_BY_COST, TN_JOIN_BROADCAST, TN_JOIN_SHUFFLE } tn_join_distribution;

typedef struct {
    const tn_expr *left, *right; /* of one type */
    bool nulls_match;
} tn_join_key;
typedef TN_LIST(tn_join_key) tn_join_key_list;

typedef struct {
    tn_join_kind kind;
    tn_expr_list conditions; /* conjuncts of ON; in a physical plan, those that are not keys */
    tn_join_key_list keys;   /* physical; with none, the join is a nested loop */
    /* For marks. Over the pairs that meet the keys and conditions, a mark is true if the test is
     * true for some pair, else NULL if it is NULL for some, else false. No test counts as true. */
    const tn_expr *test;
    tn_slot mark;
    tn_join_distribution hint;
    tn_join_distribution distribution; /* physical */
} tn_join;

typedef enum { TN_APPLY_SCALAR, TN_APPLY_EXISTS, TN_APPLY_ANY, TN_APPLY_LATERAL } tn_apply_kind;

/* Adds to each outer row the subquery's result for it. */
typedef struct {
    tn_apply_kind kind;
    const tn_expr *test; /* ANY: a comparison of outer with subquery columns. LATERAL: its ON */
    tn_slot result;
    bool is_left_join; /* LATERAL: keeps the outer rows that nothing matches */
} tn_apply;

typedef enum { TN_PHASE_ONLY, TN_PHASE_PARTIAL, TN_PHASE_FINAL } tn_phase;

typedef struct {
    tn_aggregate_call call;
    tn_slot slot;
    tn_slot_list states; /* physical: what a partial phase writes and a final phase reads */
} tn_aggregate_column;
typedef TN_LIST(tn_aggregate_column) tn_aggregate_column_list;

/* Keys keep their slots. Without keys there is always one row. A partial phase may emit a group
 * more than once, and has no DISTINCT calls. */
typedef struct {
    tn_slot_list keys;
    tn_aggregate_column_list columns;
    tn_phase phase;
} tn_aggregate;

/* Grouping sets. Emits each row once for each set, with that set's values of the added slots: a
 * key column or NULL, and constants for the set's number and GROUPING() calls. */
typedef struct {
    tn_slot_list slots;
    TN_LIST(tn_expr_list) sets;
    /* The sets without keys, which have a group even if there are no rows. If the first worker gets
     * no input it emits one row for each of them, with NULL in all the child's columns. */
    tn_index_list totals;
} tn_repeat;

typedef enum {
    TN_BOUND_UNBOUNDED_PRECEDING,
    TN_BOUND_PRECEDING,
    TN_BOUND_CURRENT_ROW,
    TN_BOUND_FOLLOWING,
    TN_BOUND_UNBOUNDED_FOLLOWING,
} tn_frame_bound_kind;

typedef struct {
    tn_frame_bound_kind kind;
    int64_t offset;       /* ROWS and GROUPS */
    const tn_expr *value; /* RANGE: the sort key moved by the offset */
    const tn_expr *key;   /* RANGE: the sort key, in the type of `value` */
} tn_frame_bound;

typedef enum { TN_FRAME_RANGE, TN_FRAME_ROWS, TN_FRAME_GROUPS } tn_frame_unit;

typedef struct {
    tn_frame_unit unit;
    tn_frame_bound start, end;
} tn_frame;

typedef struct {
    tn_aggregate_call call;
    tn_frame frame;
    tn_slot slot;
} tn_window_column;

/* Sorts its input itself. Each partition must be whole on one worker. */
typedef struct {
    tn_slot_list partition;
    tn_sort_key_list order;
    TN_LIST(tn_window_column) columns;
} tn_window;

/* Orders one worker's rows. Filters, projections and limits above it keep that order; no other
 * operator does, exchanges included. So an ordered result is sorted last on the result's worker. */
typedef struct {
    tn_sort_key_list keys;
    tn_phase phase; /* physical: a partial TopN runs on each worker */
} tn_sort;

typedef enum { TN_SET_UNION_ALL, TN_SET_INTERSECT, TN_SET_EXCEPT } tn_set_operation;

/* UNION without ALL is an aggregate above this. A physical plan has only TN_SET_UNION_ALL. */
typedef struct {
    tn_set_operation operation;
    tn_slot_list slots;
    TN_LIST(tn_slot_list) inputs; /* for each child, its columns that become those slots */
} tn_set;

/* In a physical plan each worker stores the rows of the definition that it made, and reads those
 * back at each CTE scan. */
typedef struct {
    uint32_t id; /* from 0, within the plan */
    const char *name;
} tn_with;

typedef struct {
    uint32_t id;
    tn_slot_list sources; /* outputs of the definition */
    tn_slot_list slots;   /* what this reader calls them */
} tn_cte_scan;

typedef enum { TN_EXCHANGE_GATHER, TN_EXCHANGE_BROADCAST, TN_EXCHANGE_SHUFFLE } tn_exchange_kind;

typedef struct {
    tn_exchange_kind kind;
    tn_expr_list keys; /* of a shuffle */
} tn_exchange;

typedef struct {
    double cpu, memory, network;
} tn_cost;

struct tn_node {
    tn_node_kind kind;
    tn_node_list children;
    union {
        tn_scan scan;
        tn_values values;
        tn_project project;
        tn_join join;
        tn_apply apply;
        tn_aggregate aggregate;
        tn_repeat repeat;
        tn_window window;
        tn_sort sort;
        int64_t offset; /* of TN_NODE_LIMIT: rows skipped before the limit counts */
        tn_set set;
        tn_with with;
        tn_cte_scan cte_scan;
        tn_exchange exchange;
    };
    tn_expr_list predicate; /* conjuncts */
    int64_t limit;          /* in a physical plan, on each worker */
    tn_slot_list outputs;   /* in order; any of the slots that the node's work yields, once each */

    /* Physical. */
    bool is_limit_pushed; /* from above: an early stop, which changes no result */
    uint32_t id;          /* a position in tn_plan.nodes */
    uint32_t fragment;    /* a position in tn_plan.fragments; an exchange is in the receiving one */
    double rows;          /* estimated, over all workers; a broadcast counts each row once */
    double row_bytes;     /* estimated width of the outputs */
    const tn_estimate *estimate;
    tn_cost cost; /* of this node alone */
};

typedef struct {
    const char *name;
    tn_type type;
    bool nullable; /* where it is defined; an outer join above may still make it NULL */
    /* For a scanned column, its origin; otherwise NULL. */
    const tn_table *table;
    const char *alias;
    size_t column;
} tn_slot_info;

typedef struct {
    const char *name;
    tn_slot slot;
} tn_result_column;

/* The operators between exchanges. Every worker runs every fragment but a single one. */
typedef struct {
    const tn_node *root;
    const tn_node *sink; /* the exchange that it feeds; NULL for fragment 0, the result */
    bool is_single;      /* runs only on the first worker, where gathers go */
} tn_fragment;

typedef struct {
    tn_arena *arena; /* holds the plan and all in it; the tables are borrowed */
    tn_node *root;
    TN_LIST(tn_slot_info) slots;      /* by slot; entry 0 is unused */
    TN_LIST(tn_result_column) result; /* of the root's outputs, which it may repeat */

    /* Physical: see model/plan/fragment.h. */
    tn_node_list nodes; /* children before parents */
    TN_LIST(tn_fragment) fragments;
} tn_plan;

tn_plan *tn_plan_new(void);
void tn_plan_free(tn_plan *plan);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(tn_plan, tn_plan_free)

tn_slot tn_plan_add_slot(tn_plan *plan, tn_slot_info info);
tn_type tn_plan_slot_type(const tn_plan *plan, tn_slot slot);
const tn_expr *tn_plan_column(const tn_plan *plan, tn_slot slot);

/* A node with no limit and no outputs. Either child may be NULL. */
tn_node *tn_node_new(tn_plan *plan, tn_node_kind kind, tn_node *left, tn_node *right);
/* The slots that the node's work yields, which its predicate and outputs may name. */
tn_slot_list tn_node_yielded_slots(tn_arena *arena, const tn_node *node);
tn_scan_request tn_node_scan_request(const tn_node *scan);

/* The WITH node whose store a CTE scan reads, in a plan that has been cut into fragments. */
const tn_node *tn_plan_cte_definition(const tn_plan *plan, const tn_node *cte_scan);
bool tn_node_is_broadcast(const tn_node *node);
bool tn_node_is_partial_aggregate(const tn_node *node);
/* Its alias, or else its table's name. */
const char *tn_scan_name(const tn_scan *scan);

/* The join's keys, and its test if that is an equality. With none, the join is a nested loop. */
size_t tn_join_count_hashed_keys(const tn_join *join);
/* The kind that gives the same rows with the inputs exchanged. Mark joins and NOT IN have none. */
tn_join_kind tn_join_mirror(tn_join_kind kind);
/* Whether the join's rows hold the columns of that side. */
bool tn_join_outputs_left(tn_join_kind kind);
bool tn_join_outputs_right(tn_join_kind kind);
/* Whether the join emits build rows once all probing is done, by whether they matched. */
bool tn_join_drains_build(tn_join_kind kind);
