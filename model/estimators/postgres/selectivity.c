/* PostgreSQL's selectivities. Columns are taken to be independent, and a join's comes from the
 * unfiltered tables, so filters that favour heavy keys go unseen. */
#include "model/estimators/postgres/postgres.h"

/* DEFAULT_INEQ_SEL, DEFAULT_RANGE_INEQ_SEL, DEFAULT_MATCH_SEL and DEFAULT_UNK_SEL. */
static const double GUESSED_INEQUALITY = 1.0 / 3, GUESSED_RANGE = 0.005, GUESSED_MATCH = 0.005,
                    GUESSED_NULLS = 0.005;

static double probability(double p) {
    return CLAMP(p, 0, 1);
}

static double other_share(const tn_postgres_column *column) {
    return probability(1 - column->null_fraction - column->common_share);
}

/* Source: var_eq_const. */
double tn_postgres_equality(const tn_postgres_column *column, const tarn_value *value) {
    for (size_t i = 0; i < column->n_common; i++) {
        if (tn_public_compare(column->type, column->common[i], *value) == 0)
            return column->frequencies[i];
    }
    double share = other_share(column) / MAX(1, column->distinct - (double)column->n_common);
    return column->n_common > 0 ? MIN(share, column->frequencies[column->n_common - 1]) : share;
}

static bool is_lower_bound(tarn_filter_kind kind) {
    return kind == TARN_FILTER_GT || kind == TARN_FILTER_GE;
}

/* Whether a value lies on the low side of the cut that the filter makes. */
static bool is_below_cut(tarn_type type, const tarn_value *value, const tarn_filter *filter) {
    int order = tn_public_compare(type, *value, filter->values[0]);
    return order < 0 ||
           (order == 0 && (filter->kind == TARN_FILTER_LE || filter->kind == TARN_FILTER_GT));
}

/* The share of the histogram's values below the cut. Source: ineq_histogram_selectivity. */
static double share_below(const tn_postgres_column *column, const tarn_filter *filter) {
    size_t n = column->n_bounds, i = 0;
    if (n == 0)
        return 0.5;
    while (i < n && is_below_cut(column->type, &column->bounds[i], filter))
        i++;
    double share = i == n;
    if (i > 0 && i < n) {
        double low = column->bounds[i - 1].number, high = column->bounds[i].number;
        double within = (filter->values[0].number - low) / (high - low);
        within = column->type == TARN_TEXT || !isfinite(within) ? 0.5 : probability(within);
        double others = column->distinct - (double)column->n_common;
        double one_value = others > 1 ? 1 / others : 0;
        share =
            ((double)i - 1 + within) / (double)(n - 1) + (i == 1 ? one_value * (1 - within) : 0);
        if (filter->kind == TARN_FILTER_LT || filter->kind == TARN_FILTER_GE)
            share -= one_value;
    }
    /* The ends of a sample are not those of the table. */
    double margin = 0.01 / (double)(n - 1);
    return CLAMP(share, margin, 1 - margin);
}

/* Source: scalarineqsel. */
static double inequality(const tn_postgres_column *column, const tarn_filter *filter) {
    if (!column->is_known)
        return GUESSED_INEQUALITY;
    double below = share_below(column, filter) * other_share(column);
    for (size_t i = 0; i < column->n_common; i++)
        below +=
            is_below_cut(column->type, &column->common[i], filter) ? column->frequencies[i] : 0;
    return probability(is_lower_bound(filter->kind) ? 1 - column->null_fraction - below : below);
}

/* The total weight of the values that match. No weights stand for ones. */
static double matching(tarn_estimator_context *context, const tarn_filter *filter,
                       const tarn_value *values, const double *weights, size_t n) {
    g_autofree tarn_text *texts = g_new(tarn_text, n);
    g_autofree uint8_t *keep = g_malloc(n);
    for (size_t i = 0; i < n; i++) {
        texts[i] = values[i].text;
        keep[i] = 1;
    }
    g_autofree tarn_vector *columns = g_new0(tarn_vector, filter->columns[0] + 1);
    columns[filter->columns[0]].texts = texts;
    context->evaluate(filter, &(tarn_batch){n, columns}, keep);
    double total = 0;
    for (size_t i = 0; i < n; i++)
        total += !keep[i] ? 0 : weights ? weights[i] : 1;
    return total;
}

/* From the pattern alone. Source: like_selectivity in like_support.c. */
static double pattern_guess(tarn_text pattern) {
    static const double FIXED_CHARACTER = 0.2, ANY_CHARACTER = 0.9, ANY_TEXT = 5;
    size_t i = 0;
    while (i < pattern.length && (pattern.bytes[i] == '%' || pattern.bytes[i] == '_'))
        i++;
    double share = 1;
    for (; i < pattern.length; i++)
        share *= pattern.bytes[i] == '%'   ? ANY_TEXT
                 : pattern.bytes[i] == '_' ? ANY_CHARACTER
                                           : FIXED_CHARACTER;
    return MIN(share, 1);
}

/* The histogram's inner bounds serve as a sample, if there are enough. Source: patternsel_common.
 */
static double like(tarn_estimator_context *context, const tn_postgres_column *column,
                   const tarn_filter *filter) {
    enum { FEWEST_BOUNDS = 10, TRUSTED_BOUNDS = 100 };
    if (!column->is_known)
        return GUESSED_MATCH;
    double share = pattern_guess(filter->values[0].text);
    size_t n = column->n_bounds;
    if (n >= FEWEST_BOUNDS) {
        double weight = MIN(1, (double)n / TRUSTED_BOUNDS);
        double sampled =
            matching(context, filter, column->bounds + 1, NULL, n - 2) / (double)(n - 2);
        share = sampled * weight + share * (1 - weight);
    }
    return CLAMP(share, 0.0001, 0.9999) * other_share(column) +
           matching(context, filter, column->common, column->frequencies, column->n_common);
}

typedef struct {
    tarn_estimator_context *context;
    const tn_postgres_column *columns;
} relation_statistics;

static double conjunction(relation_statistics of, const tarn_filter *filters, size_t n);

static double selectivity(relation_statistics of, const tarn_filter *filter) {
    if (filter->kind == TARN_FILTER_OTHER || filter->n_columns == 0)
        return GUESSED_INEQUALITY;
    const tn_postgres_column *column = &of.columns[filter->columns[0]];
    double share = 0;
    switch (filter->kind) {
    case TARN_FILTER_NE:
        return probability(1 - tn_postgres_equality(column, filter->values) -
                           column->null_fraction);
    case TARN_FILTER_EQ:
    case TARN_FILTER_IN:
        for (size_t i = 0; i < filter->n_values; i++)
            share += tn_postgres_equality(column, &filter->values[i]);
        return probability(share);
    case TARN_FILTER_LIKE:
        return probability(like(of.context, column, filter));
    case TARN_FILTER_IS_NULL:
        return column->is_known ? column->null_fraction : GUESSED_NULLS;
    case TARN_FILTER_AND:
        return conjunction(of, filter->operands, filter->n_operands);
    case TARN_FILTER_OR:
        for (size_t i = 0; i < filter->n_operands; i++)
            share += (1 - share) * selectivity(of, &filter->operands[i]);
        return share;
    case TARN_FILTER_NOT:
        share = filter->operands->kind < TARN_FILTER_IS_NULL ? column->null_fraction : 0;
        return probability(1 - share - selectivity(of, filter->operands));
    default:
        return inequality(column, filter);
    }
}

typedef struct {
    uint32_t column;
    double shares[2]; /* of its tightest upper and lower bound; NaN without one */
} range;

static double range_share(const tn_postgres_column *column, const range *bounds) {
    if (isnan(bounds->shares[0]) || isnan(bounds->shares[1]))
        return fmin(bounds->shares[0], bounds->shares[1]);
    double share = bounds->shares[0] + bounds->shares[1] - 1 + column->null_fraction;
    if (!column->is_known || share < -0.01)
        return GUESSED_RANGE;
    return share > 0 ? share : 1e-10;
}

/* Bounds on one column form a range. Source: clauselist_selectivity. */
static double conjunction(relation_statistics of, const tarn_filter *filters, size_t n) {
    g_autofree range *ranges = g_new(range, n);
    size_t n_ranges = 0;
    double share = 1;
    for (const tarn_filter *filter = filters; filter < filters + n; filter++) {
        if (filter->is_implied)
            continue;
        if (filter->kind < TARN_FILTER_LT || filter->kind > TARN_FILTER_GE) {
            share *= selectivity(of, filter);
            continue;
        }
        size_t at = 0;
        while (at < n_ranges && ranges[at].column != filter->columns[0])
            at++;
        if (at == n_ranges)
            ranges[n_ranges++] = (range){filter->columns[0], {NAN, NAN}};
        double *tightest = &ranges[at].shares[is_lower_bound(filter->kind)];
        *tightest = fmin(*tightest, selectivity(of, filter));
    }
    for (size_t i = 0; i < n_ranges; i++)
        share *= range_share(&of.columns[ranges[i].column], &ranges[i]);
    return share;
}

double tn_postgres_filters(tarn_estimator_context *context, const tn_postgres_column *columns,
                           const tarn_relation *relation) {
    return conjunction((relation_statistics){context, columns}, relation->filters,
                       relation->n_filters);
}

/* Beyond the common values that match: a's other common values against b's uncommon ones, and a's
 * uncommon values against all of b's that are unmatched. */
static double unmatched_share(const tn_postgres_column *a, double a_matched,
                              const tn_postgres_column *b, double b_matched, size_t n_matched) {
    double share = 0;
    if (b->distinct > (double)b->n_common)
        share +=
            (a->common_share - a_matched) * other_share(b) / (b->distinct - (double)b->n_common);
    if (b->distinct > (double)n_matched)
        share += other_share(a) * (other_share(b) + b->common_share - b_matched) /
                 (b->distinct - (double)n_matched);
    return share;
}

/* Source: eqjoinsel_inner. */
double tn_postgres_join(const tn_postgres_column *a, const tn_postgres_column *b) {
    if (a->n_common == 0 || b->n_common == 0 || a->type != b->type)
        return (1 - a->null_fraction) * (1 - b->null_fraction) / MAX(a->distinct, b->distinct);
    double matched = 0, a_matched = 0, b_matched = 0;
    size_t n_matched = 0;
    for (size_t i = 0; i < a->n_common; i++) {
        for (size_t j = 0; j < b->n_common; j++) {
            if (tn_public_compare(a->type, a->common[i], b->common[j]) != 0)
                continue;
            matched += a->frequencies[i] * b->frequencies[j];
            a_matched += a->frequencies[i];
            b_matched += b->frequencies[j];
            n_matched++;
        }
    }
    return probability(matched + fmin(unmatched_share(a, a_matched, b, b_matched, n_matched),
                                      unmatched_share(b, b_matched, a, a_matched, n_matched)));
}
