#include "model/schedulers/parts/wait_list.h"

#include "model/schedulers/parts/ranges.h"

void tn_wait_list_add(tn_wait_list *list, tarn_range_id id) {
    if (list->first == list->end)
        list->first = list->end = 0;
    if (list->end == list->capacity) {
        list->capacity += list->capacity / 2 + 4;
        list->ids = g_renew(tarn_range_id, list->ids, list->capacity);
    }
    list->ids[list->end++] = id;
}

void tn_wait_list_clear(tn_wait_list *list) {
    g_free(list->ids);
    *list = (tn_wait_list){0};
}

uint32_t tn_wait_list_gather(tn_wait_list *list, const tarn_context *context, uint32_t n) {
    if (!list)
        return 0;
    uint32_t end = list->first, n_found = 0;
    for (; end < list->end && n_found < n; end++) {
        if (tn_range_is_waiting(context, list->ids[end]))
            list->ids[list->first + n_found++] = list->ids[end];
    }
    for (uint32_t i = n_found; i > 0; i--)
        list->ids[--end] = list->ids[list->first + i - 1];
    list->first = end;
    return n_found;
}

tarn_range_id tn_wait_list_peek(tn_wait_list *list, const tarn_context *context) {
    return tn_wait_list_gather(list, context, 1) ? list->ids[list->first] : TARN_NO_RANGE;
}

typedef struct {
    uint32_t key; /* first, since the table hashes what its members start with */
    tn_wait_list list;
} keyed_list;

static void free_keyed_list(void *member) {
    tn_wait_list_clear(&((keyed_list *)member)->list);
    g_free(member);
}

GHashTable *tn_wait_lists_new(void) {
    return g_hash_table_new_full(g_int_hash, g_int_equal, free_keyed_list, NULL);
}

tn_wait_list *tn_wait_lists_find(GHashTable *lists, uint32_t key) {
    keyed_list *found = g_hash_table_lookup(lists, &key);
    return found ? &found->list : NULL;
}

void tn_wait_lists_add(GHashTable *lists, uint32_t key, tarn_range_id id) {
    tn_wait_list *list = tn_wait_lists_find(lists, key);
    if (!list) {
        keyed_list *made = g_new0(keyed_list, 1);
        made->key = key;
        g_hash_table_add(lists, made);
        list = &made->list;
    }
    if (list->first == list->end || list->ids[list->end - 1] != id)
        tn_wait_list_add(list, id);
}
