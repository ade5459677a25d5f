#include "vector/program.h"

#include "vector/expr_internal.h"
#include "vector/function.h"
#include "vector/kernels/kernels.h"

/* Up to here, one vectorized comparison for each item is faster than hashing. */
enum { MAX_COMPARED_NUMBERS = 12, MAX_COMPARED_STRINGS = 5 };

typedef struct {
    tn_call call;
    void (*run)(tn_call *call); /* NULL for a column or a constant */
    size_t column;
    void *space; /* for the values and null flags of a batch */
} step;

struct tn_program {
    tn_arena *arena;      /* the steps, and the text of constant results */
    tn_arena *text_arena; /* the text of one batch */
    TN_LIST(step *) steps;
    const tn_operand **results;
    size_t capacity; /* rows that the steps have space for */
};

typedef struct {
    tn_program *program;
    tn_slot_list inputs;
    GHashTable *by_address; /* expression to operand, so that a shared one is walked once */
    GHashTable *distinct;   /* of calls */
} compiler;

static void run_function(tn_call *call) {
    const tn_function *function = call->expr->function;
    if (!function->accepts_nulls)
        tn_call_inherit_nulls(call);
    tn_call_inherit_faults(call);
    if (!function->batch || !function->batch(call))
        tn_call_each_row(call, function->row);
}

static void run_free_cast(tn_call *call) {
    call->out.vector.data = call->args[0]->vector.data;
    call->out.vector.nulls = call->args[0]->vector.nulls;
    call->out.faults = call->args[0]->faults;
}

static void choose_kernel(step *made) {
    static void (*const kernels[])(tn_call *) = {
        [TN_EXPR_CAST] = tn_kernel_cast,      [TN_EXPR_COMPARE] = tn_kernel_compare,
        [TN_EXPR_AND] = tn_kernel_connective, [TN_EXPR_OR] = tn_kernel_connective,
        [TN_EXPR_NOT] = tn_kernel_not,        [TN_EXPR_IS_NULL] = tn_kernel_is_null,
        [TN_EXPR_IN] = tn_kernel_in_set,      [TN_EXPR_CASE] = tn_kernel_case,
        [TN_EXPR_CALL] = run_function,
    };
    const tn_expr *expr = made->call.expr;
    bool is_free =
        expr->kind == TN_EXPR_CAST && tn_kernel_cast_is_free(expr->args.items[0]->type, expr->type);
    made->run = is_free ? run_free_cast : kernels[expr->kind];
}

static void run_step(step *next, size_t n_rows) {
    next->call.n_rows = n_rows;
    next->call.out.vector.nulls = NULL;
    next->call.out.faults = NULL;
    next->run(&next->call);
}

static void compute_constant(tn_arena *arena, step *made) {
    tn_call *call = &made->call;
    call->arena = arena;
    call->out.vector = tn_vector_new(arena, call->expr->type, 1);
    call->null_space = call->out.vector.nulls;
    if (made->run)
        run_step(made, 1);
    else
        tn_vector_set(&call->out.vector, 0, &call->expr->value);
    if (!tn_operand_is_null(&call->out, 0))
        call->out.vector.nulls = NULL;
    if (call->state)
        call->free_state(call->state);
}

static guint hash_call(gconstpointer key) {
    const tn_call *call = key;
    const tn_expr *expr = call->expr;
    uint64_t hash = expr->kind == TN_EXPR_COLUMN ? expr->slot : expr->kind;
    if (expr->kind == TN_EXPR_CONSTANT && !expr->value.is_null) {
        tn_value value = expr->value;
        bool is_narrow = call->out.storage < TN_STORAGE_I128;
        tn_vector single = {is_narrow ? TN_TYPE(INTERVAL) : value.type, .data = &value.integer};
        tn_vector_hash(&single, 1, false, &hash);
    }
    for (size_t i = 0; i < call->n_args; i++)
        hash = hash * 31 + (uintptr_t)call->args[i] / sizeof(void *);
    return (guint)hash;
}

static gboolean same_call(gconstpointer left, gconstpointer right) {
    const tn_call *a = left, *b = right;
    return tn_expr_same_operation(a->expr, b->expr) &&
           memcmp(a->args, b->args, a->n_args * sizeof(const tn_operand *)) == 0 &&
           (a->expr->kind != TN_EXPR_IN || tn_expr_equal(a->expr, b->expr));
}

/* Leaves only long lists of constants to the IN kernel, and compares the other items. */
static const tn_expr *expand_in(tn_arena *arena, const tn_expr *in) {
    const tn_expr *operand = in->args.items[0];
    tn_expr_list hashed = TN_EXPRS(operand), tests = {0};
    bool is_text = tn_type_storage(operand->type) == TN_STORAGE_STRING;
    bool is_long = in->args.n - 1 > (is_text ? MAX_COMPARED_STRINGS : MAX_COMPARED_NUMBERS);
    const tn_expr equals = {TN_EXPR_COMPARE, TN_TYPE(BOOLEAN), .comparison = TN_COMPARE_EQ};
    for (size_t i = 1; i < in->args.n; i++) {
        const tn_expr *pair[] = {operand, in->args.items[i]};
        if (is_long && pair[1]->kind == TN_EXPR_CONSTANT)
            TN_PUSH(arena, &hashed, pair[1]);
        else
            TN_PUSH(arena, &tests, tn_expr_node(arena, equals, pair, 2));
    }
    if (tests.n == 0)
        return in;
    if (hashed.n > 1)
        TN_PUSH(arena, &tests, tn_expr_with_args(arena, in, hashed));
    return tn_expr_or(arena, tests);
}

static const tn_expr *expand(tn_arena *arena, const tn_expr *expr) {
    if (expr->kind == TN_EXPR_CALL && expr->function->expand)
        return expr->function->expand(arena, expr->args);
    return expr->kind == TN_EXPR_IN ? expand_in(arena, expr) : expr;
}

static const tn_operand *compile(compiler *state, const tn_expr *expr);

static step *step_new(compiler *state, const tn_expr *expr) {
    tn_arena *arena = state->program->arena;
    step *made = TN_NEW(arena, step);
    tn_call *call = &made->call;
    call->expr = expr;
    call->arena = state->program->text_arena;
    call->out = (tn_operand){.vector.type = expr->type, .storage = tn_type_storage(expr->type)};
    call->n_args = expr->kind == TN_EXPR_IN ? 1 : expr->args.n;
    call->args = TN_NEW_ARRAY(arena, const tn_operand *, call->n_args);
    for (size_t i = 0; i < call->n_args; i++) {
        call->args[i] = compile(state, expr->args.items[i]);
        call->out.mask |= call->args[i]->mask;
    }
    if (expr->kind == TN_EXPR_COLUMN) {
        ptrdiff_t column = tn_slot_find(state->inputs, expr->slot);
        g_assert(column >= 0);
        made->column = (size_t)column;
        call->out.mask = SIZE_MAX;
    }
    choose_kernel(made);
    return made;
}

static const tn_operand *compile_operation(compiler *state, const tn_expr *expr) {
    step *made = step_new(state, expr);
    const tn_call *same = g_hash_table_lookup(state->distinct, &made->call);
    if (same)
        return &same->out;
    g_hash_table_add(state->distinct, &made->call);
    if (made->call.out.mask)
        TN_PUSH(state->program->arena, &state->program->steps, made);
    else
        compute_constant(state->program->arena, made);
    return &made->call.out;
}

static const tn_operand *compile(compiler *state, const tn_expr *expr) {
    const tn_operand *operand = g_hash_table_lookup(state->by_address, expr);
    if (operand)
        return operand;
    const tn_expr *expanded = expand(state->program->arena, expr);
    operand = expanded == expr ? compile_operation(state, expr) : compile(state, expanded);
    g_hash_table_insert(state->by_address, (gpointer)expr, (gpointer)operand);
    return operand;
}

tn_program *tn_program_new(tn_expr_list exprs, tn_slot_list inputs) {
    tn_program *program = g_new0(tn_program, 1);
    program->arena = tn_arena_new();
    program->text_arena = tn_arena_new();
    program->results = TN_NEW_ARRAY(program->arena, const tn_operand *, exprs.n);
    g_autoptr(GHashTable) by_address = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) distinct = g_hash_table_new(hash_call, same_call);
    compiler state = {program, inputs, by_address, distinct};
    for (size_t i = 0; i < exprs.n; i++)
        program->results[i] = compile(&state, exprs.items[i]);
    return program;
}

void tn_program_free(tn_program *program) {
    for (size_t i = 0; i < program->steps.n; i++) {
        step *done = program->steps.items[i];
        if (done->call.state)
            done->call.free_state(done->call.state);
        g_free(done->space);
    }
    tn_arena_free(program->text_arena);
    tn_arena_free(program->arena);
    g_free(program);
}

/* Space follows the batches, since many programs only ever see a few rows. */
static void reserve(tn_program *program, size_t n_rows) {
    program->capacity = (size_t)1 << g_bit_storage(n_rows - 1);
    for (size_t i = 0; i < program->steps.n; i++) {
        step *next = program->steps.items[i];
        if (!next->run || next->run == run_free_cast)
            continue;
        size_t value_bytes = program->capacity * tn_storage_bytes(next->call.out.storage);
        g_free(next->space);
        next->space = g_malloc0(value_bytes + program->capacity);
        next->call.out.vector.data = next->space;
        next->call.null_space = (uint8_t *)next->space + value_bytes;
    }
}

void tn_program_run(tn_program *program, const tn_batch *input) {
    g_assert(input->n_rows > 0 && input->n_rows <= TN_BATCH_ROWS);
    if (input->n_rows > program->capacity)
        reserve(program, input->n_rows);
    tn_arena_reset(program->text_arena);
    for (size_t i = 0; i < program->steps.n; i++) {
        step *next = program->steps.items[i];
        if (next->run) {
            run_step(next, input->n_rows);
        } else {
            next->call.out.vector.data = input->columns[next->column].data;
            next->call.out.vector.nulls = input->columns[next->column].nulls;
        }
    }
}

const tn_operand *tn_program_result(const tn_program *program, size_t expr) {
    return program->results[expr];
}
