/* model/schedulers/parts/backlog.h: a scan's waiting ranges, listed by where their replicas are. */
#pragma once
#include "model/schedulers/parts/wait_list.h"

typedef struct {
    tn_wait_list all;
    tn_wait_list unplaced; /* in an object store, so equally far from everyone */
    GHashTable *by_host, *by_rack;
} tn_backlog;

tn_backlog tn_backlog_new(void);
void tn_backlog_clear(tn_backlog *backlog);
void tn_backlog_add(tn_backlog *backlog, const tarn_context *context, const tarn_range_id *ids,
                    size_t n);
/* The first waiting range with a readable replica on the host, or TARN_NO_RANGE. */
tarn_range_id tn_backlog_peek_local(tn_backlog *backlog, const tarn_context *context,
                                    tarn_host_id host);
