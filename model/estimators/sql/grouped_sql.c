/* A set's count as a sum over groups, for sets with a cycle or a condition that is no equality.
 * Inputs that hang from the others by equalities are summed out one by one. Each of those that
 * remain is cut down to the distinct values that they compare, so only these few are joined. */
#include "model/estimators/sql/writer.h"

typedef struct {
    const tn_join_block *block;
    tn_arena *arena;
    tn_sql_writer writer;
    tn_input_set set;
    tn_input_set summed_into[TN_JOIN_BLOCK_MAX_INPUTS]; /* by input */
} summer;

static const tn_expr *first_member(const summer *s, const tn_block_class *class,
                                   tn_input_set inputs) {
    for (size_t i = 0; i < class->members.n; i++) {
        if (s->block->input_of[class->members.items[i]->slot] & inputs)
            return class->members.items[i];
    }
    return NULL;
}

static void add_equality(const summer *s, const tn_expr *a, const tn_expr *b, tn_expr_list *to) {
    if (a && b && a != b)
        TN_PUSH(s->arena, to, tn_expr_compare(s->arena, TN_COMPARE_EQ, a, b, NULL));
}

/* The input among `others` that has every class that this one shares with them, or none. */
static tn_input_set parent_of(const summer *s, tn_input_set input, tn_input_set others) {
    tn_input_set parents = others;
    for (size_t i = 0; i < s->block->classes.n; i++) {
        tn_input_set inputs = s->block->classes.items[i].inputs;
        if (inputs & input && inputs & others)
            parents &= inputs;
    }
    return parents & -parents;
}

/* Returns the inputs that remain. */
static tn_input_set sum_out(summer *s, tn_input_set must_remain) {
    tn_input_set core = s->set;
    for (tn_input_set untried = core & ~must_remain; untried;) {
        tn_input_set input = untried & -untried, parent = parent_of(s, input, core & ~input);
        untried &= ~input;
        if (!parent)
            continue;
        s->summed_into[tn_bitset_first(parent)] |= input;
        core &= ~input;
        untried = core & ~must_remain;
    }
    return core;
}

static void write_product(summer *s, tn_input_set inputs) {
    g_string_append(s->writer.out, "CAST(coalesce(sum(1");
    for (tn_input_set rest = inputs; rest; rest &= rest - 1)
        g_string_append_printf(s->writer.out, " * n%u", tn_bitset_first(rest));
    g_string_append(s->writer.out, "), 0) AS BIGINT)");
}

/* One member of each class speaks for an input, so its others must equal that one. */
static tn_expr_list equalities_within(const summer *s, size_t input) {
    tn_expr_list equalities = {0};
    for (size_t i = 0; i < s->block->classes.n; i++) {
        const tn_block_class *class = &s->block->classes.items[i];
        const tn_expr *own = first_member(s, class, tn_bitset_of(input));
        if (tn_bitset_size(class->inputs & s->set) < 2)
            continue;
        for (size_t j = 0; j < class->members.n; j++) {
            if (s->block->input_of[class->members.items[j]->slot] == tn_bitset_of(input))
                add_equality(s, own, class->members.items[j], &equalities);
        }
        for (tn_input_set rest = s->summed_into[input]; rest; rest &= rest - 1)
            add_equality(s, own, first_member(s, class, rest & -rest), &equalities);
    }
    return equalities;
}

static void write_groups(summer *s, size_t input, tn_slot_list compared);

/* What follows the first item of a FROM clause, if it has one. */
static void write_join(summer *s, const char *separator, tn_input_set inputs,
                       tn_expr_list conditions) {
    tn_slot_list compared = {0};
    for (size_t i = 0; i < conditions.n; i++)
        tn_expr_add_slots(s->arena, conditions.items[i], &compared);
    for (tn_input_set rest = inputs; rest; rest &= rest - 1) {
        g_string_append(s->writer.out, rest == inputs ? separator : ", ");
        write_groups(s, tn_bitset_first(rest), compared);
    }
    if (conditions.n == 0)
        return;
    g_string_append(s->writer.out, " WHERE ");
    tn_writer_expr(&s->writer, tn_expr_and(s->arena, conditions));
}

static void write_groups(summer *s, size_t input, tn_slot_list compared) {
    tn_slot_list keys = {0};
    for (size_t i = 0; i < compared.n; i++) {
        if (s->block->input_of[compared.items[i]] == tn_bitset_of(input))
            TN_PUSH(s->arena, &keys, compared.items[i]);
    }
    g_string_append(s->writer.out, "(SELECT ");
    if (s->summed_into[input])
        write_product(s, s->summed_into[input]);
    g_string_append_printf(s->writer.out, "%s AS n%zu", s->summed_into[input] ? "" : "count(*)",
                           input);
    tn_writer_slots(&s->writer, ", ", keys);
    g_string_append(s->writer.out, " FROM ");
    tn_writer_subquery(&s->writer, s->block->inputs.items[input]);
    write_join(s, ", ", s->summed_into[input], equalities_within(s, input));
    tn_writer_slots(&s->writer, " GROUP BY ", keys);
    g_string_append_printf(s->writer.out, ") AS tarn_groups_%zu", input);
}

const char *tn_join_block_grouped_sql(const tn_join_block *block, tn_input_set set) {
    summer s = {block, block->estimation->plan->arena, tn_writer_new(block->estimation),
                .set = set};
    tn_expr_list conditions = {0};
    tn_input_set compared = 0;
    for (size_t i = 0; i < block->conditions.n; i++) {
        const tn_block_condition *condition = &block->conditions.items[i];
        if (!tn_block_condition_applies(condition, set) ||
            tn_join_block_class_of(block, condition) >= 0)
            continue;
        TN_PUSH(s.arena, &conditions, condition->expr);
        compared |= condition->inputs;
    }
    tn_input_set core = sum_out(&s, compared);
    for (size_t i = 0; i < block->classes.n; i++) {
        const tn_block_class *class = &block->classes.items[i];
        tn_input_set inputs = class->inputs & core;
        for (tn_input_set rest = inputs; rest; rest &= rest - 1)
            add_equality(&s, first_member(&s, class, inputs & -inputs),
                         first_member(&s, class, rest & -rest), &conditions);
    }
    g_string_append(s.writer.out, "SELECT ");
    write_product(&s, core);
    write_join(&s, " FROM ", core, conditions);
    return tn_writer_finish(&s.writer);
}
