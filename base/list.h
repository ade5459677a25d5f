/* base/list.h: typed arrays that grow in an arena. A zeroed list is empty.
 *
 *     typedef TN_LIST(double) samples;
 *     samples times = {0};
 *     TN_PUSH(arena, &times, 0.5);
 *
 * Assigning a list shares its items. Pushing to either copy is safe: the second to push gets
 * items of its own. A list made by hand over an array, with only items and n set, is too. */
#pragma once
#include "base/arena.h"

/* How much of an allocation has been handed out, by any of the lists that share it. */
typedef struct {
    size_t used, capacity;
} tn_list_room;

#define TN_LIST(type)                                                                              \
    struct {                                                                                       \
        __typeof__(type) *items;                                                                   \
        size_t n;                                                                                  \
        tn_list_room *room;                                                                        \
    }

/* The item may be a compound literal. `list` is evaluated once. */
#define TN_PUSH(arena, list, ...)                                                                  \
    do {                                                                                           \
        __auto_type tn_to = (list);                                                                \
        __typeof__(*tn_to->items) tn_item = __VA_ARGS__;                                           \
        tn_to->items = tn_list_extend(arena, tn_to->items, tn_to->n, &tn_to->room,                 \
                                      sizeof(__typeof__(tn_item)));                                \
        tn_to->items[tn_to->n++] = tn_item;                                                        \
    } while (0)

#define TN_PUSH_ALL(arena, list, other)                                                            \
    do {                                                                                           \
        __auto_type tn_from = (other);                                                             \
        for (size_t tn_i = 0; tn_i < tn_from.n; tn_i++)                                            \
            TN_PUSH(arena, list, tn_from.items[tn_i]);                                             \
    } while (0)

/* For TN_PUSH: the same n items, perhaps moved, with space for one more. */
__attribute__((returns_nonnull)) void *tn_list_extend(tn_arena *arena, void *items, size_t n,
                                                      tn_list_room **room, size_t item_bytes);

/* Sorts in place, and so for every list that shares the items. Equal items may change order. */
#define TN_SORT(list, compare)                                                                     \
    tn_list_sort((list).items, (list).n, sizeof(__typeof__(*(list).items)), compare)
void tn_list_sort(void *items, size_t n, size_t item_bytes, GCompareFunc compare);

/* For sorting an array of strings by their bytes. */
int tn_compare_texts(const void *a, const void *b);
