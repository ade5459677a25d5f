/* model/optimizer/rules.inc: every rule, in the order that `tarn list` shows. rules.h and rules.c
 * each define TN_RULE and include this. After the constant come the fields of tn_rule_info. */
TN_RULE(TN_RULE_DECORRELATE, "decorrelate", .summary = "Turn subqueries into joins",
        .is_required = true)
TN_RULE(TN_RULE_LOWER_SET_OPERATIONS, "lower-set-operations",
        .summary = "Turn INTERSECT and EXCEPT into semi and anti joins", .is_required = true)
TN_RULE(TN_RULE_CONSTANT_FOLDING, "constant-folding",
        .summary = "Evaluate constant expressions once")
TN_RULE(TN_RULE_MERGE_RANGES, "merge-ranges",
        .summary = "Keep a column's tightest bounds; turn an OR of equalities into IN")
TN_RULE(TN_RULE_COMMON_FACTORS, "common-factors",
        .summary = "Lift what all branches of an OR share")
TN_RULE(TN_RULE_IMPLIED_CONJUNCTS, "implied-conjuncts",
        .summary = "Add the IN list or range that an OR implies for a column")
TN_RULE(TN_RULE_PREDICATE_PUSHDOWN, "predicate-pushdown", .summary = "Move filters down into scans")
TN_RULE(TN_RULE_PREDICATE_INFERENCE, "predicate-inference",
        .summary = "Copy a filter to the columns that joins make equal")
TN_RULE(TN_RULE_OUTER_TO_INNER, "outer-to-inner",
        .summary = "Drop the outer part of a join whose NULL rows are filtered out")
TN_RULE(TN_RULE_NOT_NULL_KEYS, "not-null-keys",
        .summary = "Filter NULL keys out of a join's inputs")
TN_RULE(TN_RULE_EMPTY_INPUTS, "empty-inputs",
        .summary = "Remove what a false filter leaves without rows")
TN_RULE(TN_RULE_COLUMN_PRUNING, "column-pruning",
        .summary = "Read and pass on only the columns needed")
TN_RULE(TN_RULE_PARTITION_PRUNING, "partition-pruning",
        .summary = "Skip files in which no row can pass")
TN_RULE(TN_RULE_CTE_INLINING, "cte-inlining",
        .summary = "Copy a CTE into its readers where that costs less")
TN_RULE(TN_RULE_CTE_REUSE, "cte-reuse", .summary = "Compute a CTE once where that costs less")
TN_RULE(TN_RULE_SPLIT_DISTINCT, "split-distinct",
        .summary = "Compute DISTINCT aggregates by grouping twice")
TN_RULE(TN_RULE_MATERIALIZED_VIEWS, "materialized-views",
        .summary = "Read a stored view in place of a sub-plan that equals it")
TN_RULE(TN_RULE_JOIN_REORDER, "join-reorder", .summary = "Choose the order of joins by cost")
TN_RULE(TN_RULE_OUTER_JOIN_REORDER, "outer-join-reorder",
        .summary = "Move outer joins past inner ones")
TN_RULE(TN_RULE_JOIN_COMMUTE, "join-commute", .summary = "Choose each join's build side by cost")
TN_RULE(TN_RULE_TWO_PHASE_AGGREGATION, "two-phase-aggregation",
        .summary = "Aggregate on each worker before an exchange")
TN_RULE(TN_RULE_AGGREGATE_BELOW_REPEAT, "aggregate-below-repeat",
        .summary = "Aggregate before rows are repeated for grouping sets")
TN_RULE(TN_RULE_STEPWISE_GROUPING_SETS, "stepwise-grouping-sets",
        .summary = "Compute each grouping set from the groups of a finer one")
TN_RULE(TN_RULE_AGGREGATE_BELOW_JOIN, "aggregate-below-join",
        .summary = "Aggregate before joins, where that leaves few rows")
TN_RULE(TN_RULE_TOPN_PUSHDOWN, "topn-pushdown",
        .summary = "Keep only the top rows, on each worker first")
TN_RULE(TN_RULE_LIMIT_PUSHDOWN, "limit-pushdown", .summary = "Stop scans once a LIMIT has its rows")
TN_RULE(TN_RULE_RUNTIME_FILTERS, "runtime-filters",
        .summary = "Filter scans by the keys that joins build")
#undef TN_RULE
