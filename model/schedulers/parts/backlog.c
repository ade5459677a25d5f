#include "model/schedulers/parts/backlog.h"

#include "model/schedulers/parts/ranges.h"

tn_backlog tn_backlog_new(void) {
    return (tn_backlog){.by_host = tn_wait_lists_new(), .by_rack = tn_wait_lists_new()};
}

void tn_backlog_clear(tn_backlog *backlog) {
    tn_wait_list_clear(&backlog->all);
    tn_wait_list_clear(&backlog->unplaced);
    g_hash_table_unref(backlog->by_host);
    g_hash_table_unref(backlog->by_rack);
}

void tn_backlog_add(tn_backlog *backlog, const tarn_context *context, const tarn_range_id *ids,
                    size_t n) {
    for (size_t i = 0; i < n; i++) {
        const tarn_range *range = context->range(context, ids[i]);
        tn_wait_list_add(&backlog->all, ids[i]);
        if (range->n_replicas == 0)
            tn_wait_list_add(&backlog->unplaced, ids[i]);
        for (uint16_t r = 0; r < range->n_replicas; r++) {
            tarn_host_id host = range->replicas[r].host;
            if (context->cluster->hosts[host].slots > 0)
                tn_wait_lists_add(backlog->by_host, host, ids[i]);
            tn_wait_lists_add(backlog->by_rack, context->cluster->hosts[host].rack, ids[i]);
        }
    }
}

tarn_range_id tn_backlog_peek_local(tn_backlog *backlog, const tarn_context *context,
                                    tarn_host_id host) {
    tn_wait_list *list = tn_wait_lists_find(backlog->by_host, host);
    for (tarn_range_id id; (id = tn_wait_list_peek(list, context)) != TARN_NO_RANGE;
         list->first++) {
        if (tn_replica_on(context, context->range(context, id), host))
            return id;
    }
    return TARN_NO_RANGE;
}
