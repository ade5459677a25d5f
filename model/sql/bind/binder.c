#include "model/sql/bind/binder.h"

/* Parsing costs more than binding, and has a cost for each text. */
enum { SIZE_OF_TOKEN = 3, SIZE_OF_TEXT = 200 };

void tn_bind_at(tn_binder *binder, tn_location location) {
    if (location >= 0)
        binder->location = location;
}

const tn_text_piece *tn_bind_piece(const tn_binder *binder, tn_location location) {
    return tn_dialect_piece_at(&binder->query->rewritten, (size_t)MAX(location, 0));
}

void tn_bind_locate_error(const tn_binder *binder) {
    const tn_view *view = binder->views ? binder->views->view : NULL;
    tn_text_position origin = view && view->source_name ? view->position : (tn_text_position){1, 1};
    tn_sql_locate_error_from(binder->error, binder->query->source, origin,
                             tn_bind_piece(binder, binder->location)->origin->start);
}

const tn_expr *tn_bind_checked(const tn_binder *binder, const tn_expr *expr) {
    if (!expr)
        tn_bind_locate_error(binder);
    return expr;
}

bool tn_bind_grow(tn_binder *binder, size_t size) {
    binder->size += size;
    return binder->size <= TN_BIND_MAX_SIZE ||
           tn_bind_fail(binder, TN_ERROR_LIMIT,
                        "the query expands beyond the limit of %d terms and columns",
                        TN_BIND_MAX_SIZE);
}

bool tn_bind_check_width(tn_binder *binder, size_t n_columns, const char *list) {
    return n_columns <= TN_BIND_MAX_COLUMNS ||
           tn_bind_fail(binder, TN_ERROR_LIMIT, "%s has more than the limit of %d columns", list,
                        TN_BIND_MAX_COLUMNS);
}

bool tn_bind_descend(tn_binder *binder) {
    return ++binder->depth <= TN_SQL_MAX_DEPTH ||
           tn_bind_fail(binder, TN_ERROR_LIMIT,
                        "the query nests deeper than the limit of %d levels", TN_SQL_MAX_DEPTH);
}

bool tn_bind_open(tn_binder *binder, tn_sql_source source, size_t start) {
    const tn_parsed_query *query = tn_sql_parse(binder->scratch, source, start, binder->error);
    if (!query)
        return false;
    binder->query = query;
    binder->location = 0;
    return tn_bind_grow(binder, SIZE_OF_TEXT + SIZE_OF_TOKEN * query->rewritten.pieces.n);
}

tn_slot tn_bind_new_slot(tn_binder *binder, const char *name, tn_type type) {
    return tn_plan_add_slot(binder->plan, (tn_slot_info){
                                              .name = tn_arena_strdup(binder->arena, name),
                                              .type = type,
                                              .nullable = true,
                                          });
}

tn_slot tn_bind_slot_of(tn_binder *binder, const tn_query_block *block, const tn_expr *expr,
                        const char *name, tn_computed *projections) {
    if (expr->kind == TN_EXPR_COLUMN && !tn_slots_contain(block->outer_slots, expr->slot))
        return expr->slot;
    uint64_t hash = tn_expr_hash(expr);
    for (tn_hash_search at = {&projections->index, .hash = hash}; tn_hash_search_next(&at);) {
        if (tn_expr_equal(projections->list.items[at.position].expr, expr))
            return projections->list.items[at.position].slot;
    }
    tn_slot slot = tn_bind_new_slot(binder, name ? name : "expr", expr->type);
    tn_hash_index_add(binder->scratch, &projections->index, hash, projections->list.n);
    TN_PUSH(binder->arena, &projections->list, (tn_projection){slot, expr});
    return slot;
}

tn_node *tn_bind_extend(tn_binder *binder, tn_node *node, tn_node_list applies,
                        tn_projection_list projections) {
    for (size_t i = 0; i < applies.n; i++) {
        applies.items[i]->children.items[0] = node;
        node = applies.items[i];
    }
    if (projections.n > 0) {
        node = tn_node_new(binder->plan, TN_NODE_PROJECT, node, NULL);
        node->project.columns = projections;
    }
    return node;
}
