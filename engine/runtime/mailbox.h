/* engine/runtime/mailbox.h: an endpoint that keeps messages for one thread to take. Senders of
 * results wait while it is full, so a slow reader does not make the whole result pile up. */
#pragma once
#include "engine/runtime/message.h"

/* Starts as tn_mailbox_new() gives it, and must not be moved once in use. */
typedef struct {
    tn_endpoint endpoint;
    GMutex lock;
    GCond has_mail, has_room;
    GQueue messages;
    size_t bytes;
    bool is_closed;
} tn_mailbox;

tn_mailbox tn_mailbox_new(void);
/* NULL if none came in time. Free it with tn_message_free. */
tn_message *tn_mailbox_take(tn_mailbox *mailbox, double timeout_s);
/* Drops its messages, and all later ones. */
void tn_mailbox_close(tn_mailbox *mailbox);
