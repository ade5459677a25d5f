#include "base/list.h"

#include <stdlib.h>
#include <string.h>

enum { FIRST_CAPACITY = 4 };

void *tn_list_extend(tn_arena *arena, void *items, size_t n, tn_list_room **room,
                     size_t item_bytes) {
    if (*room && (*room)->used == n && n < (*room)->capacity) {
        (*room)->used++;
        return items;
    }
    *room = TN_NEW(arena, tn_list_room);
    **room = (tn_list_room){.used = n + 1, .capacity = MAX(2 * n, FIRST_CAPACITY)};
    void *moved = tn_arena_alloc(arena, (*room)->capacity, item_bytes);
    return n ? memcpy(moved, items, n * item_bytes) : moved;
}

/* An empty list may have no array, which qsort does not allow. */
void tn_list_sort(void *items, size_t n, size_t item_bytes, GCompareFunc compare) {
    if (n > 0)
        qsort(items, n, item_bytes, compare);
}

int tn_compare_texts(const void *a, const void *b) {
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}
