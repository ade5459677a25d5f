/* model/sql/bind/scope.c: what a column's name refers to. */
#include "base/suggest.h"
#include "model/sql/bind/binder.h"

enum { MAX_QUALIFIERS = 3 }; /* catalog.database.table */

bool tn_bind_same_name(const char *a, const char *b) {
    return g_ascii_strcasecmp(a, b) == 0;
}

static const tn_column *table_column(const tn_scope_column *column) {
    return &column->scan->scan.table->columns.items[column->position];
}

bool tn_bind_is_readable(const tn_scope_column *column) {
    return column->slot || table_column(column)->type.kind != TN_TYPE_UNREADABLE;
}

tn_slot tn_bind_column_slot(tn_binder *binder, const tn_scope_column *column) {
    if (column->slot)
        return column->slot;
    tn_scan *scan = &column->scan->scan;
    const tn_column *origin = table_column(column);
    if (!tn_bind_is_readable(column))
        return tn_bind_fail(binder, TN_ERROR_UNSUPPORTED,
                            "the column \"%s\" of %s is a list, a map or another type that is not "
                            "supported: select the others by name",
                            origin->name, scan->table->name);
    for (size_t i = 0; i < scan->columns.n; i++) {
        if (scan->columns.items[i] == column->position)
            return scan->slots.items[i];
    }
    tn_slot slot = tn_plan_add_slot(binder->plan, (tn_slot_info){.name = origin->name,
                                                                 .type = origin->type,
                                                                 .nullable = origin->nullable,
                                                                 .table = scan->table,
                                                                 .alias = scan->alias,
                                                                 .column = column->position});
    TN_PUSH(binder->arena, &scan->columns, column->position);
    TN_PUSH(binder->arena, &scan->slots, slot);
    return slot;
}

const tn_expr *tn_bind_own_column(tn_binder *binder, tn_query_block *block,
                                  const tn_scope_column *column) {
    tn_slot slot = tn_bind_column_slot(binder, column);
    if (!slot)
        return NULL;
    const tn_expr *expr = tn_plan_column(binder->plan, slot);
    if (block->clause.is_grouped)
        TN_PUSH(binder->scratch, &block->references,
                (tn_reference){expr, column->name, binder->location});
    return expr;
}

static const char *dotted(tn_binder *binder, tn_name_list parts, size_t first) {
    if (first + 1 == parts.n)
        return parts.items[first];
    g_autoptr(GString) path = g_string_new(NULL);
    for (size_t i = first; i < parts.n; i++)
        g_string_append_printf(path, "%s%s", i > first ? "." : "", parts.items[i]);
    return tn_arena_strdup(binder->scratch, path->str);
}

static bool is_in(const tn_scope_column *column, const char *relation) {
    if (!relation)
        return !column->is_hidden;
    return column->relation && tn_bind_same_name(column->relation, relation);
}

typedef struct {
    const tn_scope_column *first, *second;
} matches;

static matches find_in(tn_scope scope, const char *relation, const char *name) {
    matches found = {0};
    for (size_t i = 0; i < scope.n && !found.second; i++) {
        const tn_scope_column *column = &scope.items[i];
        if (tn_bind_same_name(column->name, name) && is_in(column, relation))
            *(found.first ? &found.second : &found.first) = column;
    }
    return found;
}

/* a.b is a table's column if it can be, or else a struct's field, or else has a database first. */
static matches find(tn_binder *binder, const tn_query_block *block, tn_name_list parts) {
    static const size_t N_QUALIFIERS[] = {1, 0, 2, MAX_QUALIFIERS};
    matches found = {0};
    for (size_t i = 0; i < G_N_ELEMENTS(N_QUALIFIERS) && !found.first; i++) {
        size_t n = N_QUALIFIERS[i];
        if (n < parts.n)
            found =
                find_in(block->columns, n ? parts.items[n - 1] : NULL, dotted(binder, parts, n));
    }
    return found;
}

bool tn_bind_has_column(const tn_query_block *block, const char *name) {
    return find_in(block->columns, NULL, name).first != NULL;
}

static bool is_field_of(const char *name, const char *parent) {
    size_t length = strlen(parent);
    return g_ascii_strncasecmp(name, parent, length) == 0 && name[length] == '.';
}

static const tn_expr *fail_unknown(tn_binder *binder, const tn_query_block *block,
                                   tn_name_list parts) {
    const char *name = dotted(binder, parts, 0);
    tn_suggestion suggestion = {.typed = name};
    for (; block; block = block->outer) {
        for (size_t i = 0; i < block->columns.n; i++) {
            const tn_scope_column *column = &block->columns.items[i];
            const char *known = column->name;
            if (parts.n > 1 && column->relation && !is_field_of(known, parts.items[0]))
                known = tn_arena_printf(binder->scratch, "%s.%s", column->relation, known);
            if (is_field_of(known, name))
                return tn_bind_fail_null(binder, TN_ERROR_UNSUPPORTED,
                                         "\"%s\" is a struct: select its fields, such as %s", name,
                                         known);
            tn_suggestion_offer(&suggestion, known);
        }
    }
    size_t offset = tn_bind_piece(binder, binder->location)->origin->start;
    if (parts.n == 1 && binder->query->source.text[offset] == '"')
        return tn_bind_fail_null(binder, TN_ERROR_INPUT,
                                 "unknown column \"%s\"; a string takes single quotes", name);
    if (!suggestion.nearest)
        return tn_bind_fail_null(binder, TN_ERROR_INPUT, "unknown column \"%s\"", name);
    return tn_bind_fail_null(binder, TN_ERROR_INPUT, "unknown column \"%s\"; the nearest is \"%s\"",
                             name, suggestion.nearest);
}

static const tn_select_item *find_alias(const tn_query_block *block, tn_name_list parts) {
    for (size_t i = 0; block->clause.sees_aliases && parts.n == 1 && i < block->items.n; i++) {
        const tn_select_item *item = &block->items.items[i];
        if (item->ast && tn_bind_same_name(item->name, parts.items[0]))
            return item;
    }
    return NULL;
}

static const tn_expr *bind_alias(tn_binder *binder, tn_query_block *block,
                                 const tn_select_item *item) {
    block->clause.sees_aliases = false;
    const tn_expr *expr = tn_bind_item(binder, block, item);
    block->clause.sees_aliases = true;
    return expr;
}

/* In "SELECT sum(x) AS x ... HAVING x > 1" the column would be an error, so the alias is meant. */
static bool is_aggregated_away(tn_binder *binder, const tn_query_block *block,
                               const tn_expr *column) {
    const tn_grouping *grouping = &block->grouping;
    tn_slot_list key_slots = {0};
    for (size_t i = 0; i < grouping->keys.n; i++)
        tn_expr_add_slots(binder->scratch, grouping->keys.items[i].expr, &key_slots);
    return block->clause.is_grouped && grouping->keys.n + grouping->calls.n > 0 &&
           !tn_slots_contain(key_slots, column->slot);
}

static const tn_expr *bind_outer_column(tn_binder *binder, tn_query_block *block,
                                        tn_query_block *owner, const tn_expr *column) {
    column = tn_bind_over_groups(binder, owner, column);
    for (; block != owner; block = block->outer)
        tn_expr_add_slots(binder->scratch, column, &block->outer_slots);
    return column;
}

const tn_expr *tn_bind_name(tn_binder *binder, tn_query_block *block, tn_name_list parts) {
    const tn_select_item *alias = find_alias(block, parts);
    tn_query_block *owner = block;
    matches found = find(binder, owner, parts);
    while (!found.first && owner->outer)
        found = find(binder, owner = owner->outer, parts);
    if (alias && (!found.first || found.second))
        return bind_alias(binder, block, alias);
    if (!found.first)
        return fail_unknown(binder, block, parts);
    if (found.second)
        return tn_bind_fail_null(
            binder, TN_ERROR_INPUT, "the column \"%s\" is ambiguous: it is in %s and in %s",
            dotted(binder, parts, 0), found.first->relation ? found.first->relation : "a join",
            found.second->relation ? found.second->relation : "a join");
    const tn_expr *column = tn_bind_own_column(binder, owner, found.first);
    if (column && owner != block)
        return bind_outer_column(binder, block, owner, column);
    if (column && alias && is_aggregated_away(binder, block, column))
        return bind_alias(binder, block, alias);
    return column;
}

static void add_items(tn_binder *binder, tn_query_block *block, const char *relation,
                      const char *parent) {
    for (size_t i = 0; i < block->columns.n; i++) {
        const tn_scope_column *column = &block->columns.items[i];
        if (is_in(column, relation) && (!parent || is_field_of(column->name, parent)))
            TN_PUSH(binder->scratch, &block->items,
                    (tn_select_item){.name = column->name + (parent ? strlen(parent) + 1 : 0),
                                     .column = *column,
                                     .group_key = -1});
    }
}

bool tn_bind_star(tn_binder *binder, tn_query_block *block, tn_name_list qualifier) {
    size_t n_before = block->items.n;
    if (qualifier.n == 0) {
        add_items(binder, block, NULL, NULL);
        return block->items.n > n_before ||
               tn_bind_fail(binder, TN_ERROR_INPUT, "SELECT * needs a table in FROM");
    }
    add_items(binder, block, qualifier.items[qualifier.n - 1], NULL);
    for (size_t n = 0; n < MIN(qualifier.n, MAX_QUALIFIERS + 1) && block->items.n == n_before; n++)
        add_items(binder, block, n ? qualifier.items[n - 1] : NULL, dotted(binder, qualifier, n));
    return block->items.n > n_before ||
           tn_bind_fail(binder, TN_ERROR_INPUT, "FROM has no table or struct \"%s\"",
                        dotted(binder, qualifier, 0));
}

tn_name_list tn_bind_name_parts(tn_binder *binder, const tn_ast *ast, bool *has_star) {
    tn_name_list parts = {0};
    tn_ast *const *fields = NULL;
    size_t n_fields = 0;
    *has_star = false;
    if (ast->node_case == TN_AST(COLUMN_REF)) {
        fields = ast->column_ref->fields;
        n_fields = ast->column_ref->n_fields;
    } else if (ast->node_case == TN_AST(A_INDIRECTION)) {
        parts = tn_bind_name_parts(binder, ast->a_indirection->arg, has_star);
        fields = ast->a_indirection->indirection;
        n_fields = parts.n > 0 ? ast->a_indirection->n_indirection : 0;
    }
    for (size_t i = 0; i < n_fields; i++) {
        if (*has_star || fields[i]->node_case == TN_AST(A_INDICES)) {
            *has_star = false;
            return (tn_name_list){0};
        }
        *has_star = fields[i]->node_case == TN_AST(A_STAR);
        if (!*has_star)
            TN_PUSH(binder->scratch, &parts, fields[i]->string->sval);
    }
    return parts;
}
