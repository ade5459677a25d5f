/* model/coordinator/messages.c: storage for messages and copies, of which there are millions. */
#include "model/coordinator/state.h"

#include <math.h>
#include <string.h>

void tn_message_line_send(tn_message_line *mailbox, tn_copy_message message) {
    if (mailbox->n == mailbox->capacity) {
        mailbox->capacity = MAX(16, 2 * mailbox->n);
        mailbox->items = g_renew(tn_copy_message, mailbox->items, mailbox->capacity);
        memcpy(mailbox->items + mailbox->n, mailbox->items,
               mailbox->first * sizeof(tn_copy_message));
    }
    mailbox->items[(mailbox->first + mailbox->n++) & (mailbox->capacity - 1)] = message;
}

double tn_message_line_next_s(const tn_message_line *mailbox) {
    return mailbox->n ? mailbox->items[mailbox->first].arrival_s : INFINITY;
}

bool tn_message_line_receive(tn_message_line *mailbox, double now, tn_copy_message *message) {
    if (mailbox->n == 0 || tn_message_line_next_s(mailbox) > now)
        return false;
    *message = mailbox->items[mailbox->first];
    mailbox->first = (mailbox->first + 1) & (mailbox->capacity - 1);
    mailbox->n--;
    return true;
}

uint32_t tn_copy_new(tn_coordinator *self, tarn_host_id worker) {
    uint32_t copy = self->spare_copy;
    if (copy == TN_NO_COPY) {
        copy = self->copies->len;
        g_array_set_size(self->copies, copy + 1);
    } else {
        self->spare_copy = tn_copy_at(self, copy)->next;
    }
    *tn_copy_at(self, copy) = (tn_copy){
        .range = TARN_NO_RANGE,
        .worker = worker,
        .twin = TN_NO_COPY,
        .replica = TN_NEAREST_REPLICA,
    };
    self->n_copies++;
    return copy;
}

void tn_copy_free(tn_coordinator *self, uint32_t copy) {
    *tn_copy_at(self, copy) = (tn_copy){.range = TARN_NO_RANGE, .next = self->spare_copy};
    self->spare_copy = copy;
    self->n_copies--;
}

static uint32_t *link_forward(tn_coordinator *self, tn_copy_chain *chain, uint32_t from) {
    return from == TN_NO_COPY ? &chain->first : &tn_copy_at(self, from)->next;
}

static uint32_t *link_back(tn_coordinator *self, tn_copy_chain *chain, uint32_t from) {
    return from == TN_NO_COPY ? &chain->last : &tn_copy_at(self, from)->previous;
}

void tn_copy_chain_insert(tn_coordinator *self, tn_copy_chain *chain, uint32_t copy,
                          uint32_t before) {
    tn_copy *item = tn_copy_at(self, copy);
    item->next = before;
    item->previous = *link_back(self, chain, before);
    *link_forward(self, chain, item->previous) = copy;
    *link_back(self, chain, before) = copy;
}

void tn_copy_chain_remove(tn_coordinator *self, tn_copy_chain *chain, uint32_t copy) {
    const tn_copy *item = tn_copy_at(self, copy);
    *link_forward(self, chain, item->previous) = item->next;
    *link_back(self, chain, item->next) = item->previous;
}
