/* model/optimizer/exprs.h: questions that several rules ask of expressions and slots. */
#pragma once
#include "model/plan/plan.h"
#include "vector/expr_hash.h"

/* Those of `slots` that are also in `others`, in the same order. */
tn_slot_list tn_slots_among(tn_arena *arena, tn_slot_list slots, tn_slot_list others);
tn_expr_list tn_slots_to_columns(const tn_plan *plan, tn_slot_list slots);

/* Whether it is the constant FALSE or NULL. */
bool tn_expr_is_never_true(const tn_expr *expr);
/* Whether it is an = or <=> comparison. */
bool tn_expr_is_equality(const tn_expr *expr);
/* Whether it is an = between two bare columns. */
bool tn_expr_equates_columns(const tn_expr *expr);
/* The key, if the condition equates something of the left slots with something of the right. */
bool tn_expr_as_join_key(const tn_expr *condition, tn_slot_list left, tn_slot_list right,
                         tn_join_key *key);

/* A rule that copies a filter to many places stops at this many terms in all. */
enum { TN_MAX_COPIED_TERMS = 1000 * 1000 };
/* Takes the expression's terms from the budget, if it has that many. */
bool tn_expr_spend_terms(const tn_expr *expr, size_t *budget);

/* For two operands of one type. */
const tn_expr *tn_expr_comparison(tn_arena *arena, tn_comparison comparison, const tn_expr *left,
                                  const tn_expr *right);
const tn_expr *tn_expr_with_origin(tn_arena *arena, const tn_expr *expr, tn_conjunct_origin origin);

/* These take a = b and b = a for the same. */
ptrdiff_t tn_conjuncts_find(tn_expr_list conjuncts, const tn_expr *conjunct); /* or -1 */
bool tn_conjuncts_contain(tn_expr_list conjuncts, const tn_expr *conjunct);
void tn_conjuncts_add(tn_arena *arena, tn_expr_list *conjuncts, const tn_expr *conjunct);

/* The same for lists that may be long. It starts zeroed. */
typedef struct {
    tn_expr_list list;
    tn_hash_index index;
} tn_conjunct_set;

tn_conjunct_set tn_conjunct_set_of(tn_arena *arena, tn_expr_list conjuncts);
ptrdiff_t tn_conjunct_set_find(const tn_conjunct_set *set, const tn_expr *conjunct);
/* Replaces the conjunct at a position, or appends it if that is the list's length. */
void tn_conjunct_set_put(tn_arena *arena, tn_conjunct_set *set, size_t position,
                         const tn_expr *conjunct);
void tn_conjunct_set_add(tn_arena *arena, tn_conjunct_set *set, const tn_expr *conjunct);

tn_expr_list tn_conjuncts_of(tn_arena *arena, const tn_expr *expr);
/* The same conjuncts on other columns. */
tn_expr_list tn_conjuncts_rename(const tn_plan *plan, tn_expr_list conjuncts, tn_slot_list from,
                                 tn_slot_list to);

/* Slots that equalities make equal, as a union-find forest. */
typedef struct {
    tn_slot *parents; /* by slot; 0 for the root of a class */
    tn_slot_list members;
} tn_slot_classes;

tn_slot_classes tn_slot_classes_of(const tn_plan *plan, tn_expr_list conjuncts);
tn_slot tn_slot_class(const tn_slot_classes *classes, tn_slot slot);
