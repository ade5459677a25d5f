#include "engine/runtime/mailbox.h"

#include <math.h>

enum { FULL_BYTES = 4 << 20 };

static size_t result_bytes(const tn_message *message) {
    return message->header.kind == TN_MESSAGE_RESULT && message->body ? message->body->len : 0;
}

static void deliver(tn_endpoint *self, const tn_message *message) {
    tn_mailbox *mailbox = (tn_mailbox *)self;
    g_mutex_lock(&mailbox->lock);
    while (result_bytes(message) > 0 && mailbox->bytes >= FULL_BYTES && !mailbox->is_closed)
        g_cond_wait(&mailbox->has_room, &mailbox->lock);
    if (!mailbox->is_closed) {
        mailbox->bytes += result_bytes(message);
        g_queue_push_tail(&mailbox->messages, tn_message_copy(message));
    }
    g_mutex_unlock(&mailbox->lock);
    g_cond_signal(&mailbox->has_mail);
}

tn_mailbox tn_mailbox_new(void) {
    return (tn_mailbox){.endpoint.deliver = deliver};
}

tn_message *tn_mailbox_take(tn_mailbox *mailbox, double timeout_s) {
    gint64 deadline = g_get_monotonic_time() + (gint64)ceil(timeout_s * G_USEC_PER_SEC);
    g_mutex_lock(&mailbox->lock);
    while (mailbox->messages.length == 0 && timeout_s > 0 &&
           g_cond_wait_until(&mailbox->has_mail, &mailbox->lock, deadline)) {
    }
    tn_message *message = g_queue_pop_head(&mailbox->messages);
    if (message && result_bytes(message) > 0) {
        mailbox->bytes -= result_bytes(message);
        g_cond_broadcast(&mailbox->has_room);
    }
    g_mutex_unlock(&mailbox->lock);
    return message;
}

void tn_mailbox_close(tn_mailbox *mailbox) {
    g_mutex_lock(&mailbox->lock);
    mailbox->is_closed = true;
    g_queue_clear_full(&mailbox->messages, (GDestroyNotify)tn_message_free);
    g_cond_broadcast(&mailbox->has_room);
    g_mutex_unlock(&mailbox->lock);
}
