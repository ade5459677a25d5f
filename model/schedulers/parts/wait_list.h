/* model/schedulers/parts/wait_list.h: ranges in order of arrival. One that has been assigned stays
 * in a list until a look at the list passes over it. */
#pragma once
#include "tarn/scheduler.h"

#include <glib.h>

/* ids[first] to ids[end - 1]. A zeroed list is empty. */
typedef struct {
    tarn_range_id *ids;
    uint32_t first, end, capacity;
} tn_wait_list;

void tn_wait_list_add(tn_wait_list *list, tarn_range_id id);
void tn_wait_list_clear(tn_wait_list *list);
/* Brings up to n waiting ranges to the front, in order, and says how many. The list may be NULL. */
uint32_t tn_wait_list_gather(tn_wait_list *list, const tarn_context *context, uint32_t n);
/* The first waiting range, or TARN_NO_RANGE. The list may be NULL. */
tarn_range_id tn_wait_list_peek(tn_wait_list *list, const tarn_context *context);

/* Lists by host or by rack, made on first use, so that a small scan costs little in any cluster. */
GHashTable *tn_wait_lists_new(void);
tn_wait_list *tn_wait_lists_find(GHashTable *lists, uint32_t key);
/* Does nothing if the range is the last in that list already. */
void tn_wait_lists_add(GHashTable *lists, uint32_t key, tarn_range_id id);
