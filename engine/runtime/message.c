#include "engine/runtime/message.h"

tn_message *tn_message_copy(const tn_message *message) {
    if (message->body)
        g_byte_array_ref(message->body);
    return g_memdup2(message, sizeof *message);
}

void tn_message_free(tn_message *message) {
    if (message && message->body)
        g_byte_array_unref(message->body);
    g_free(message);
}

bool tn_message_check(const tn_message *message, GError **error) {
    bool is_sound = message->header.kind <= TN_MESSAGE_CLOSED;
    switch (message->header.kind) {
    case TN_MESSAGE_OPEN:
    case TN_MESSAGE_FILTER:
    case TN_MESSAGE_ROWS:
    case TN_MESSAGE_KEYS:
    case TN_MESSAGE_RESULT:
    case TN_MESSAGE_CLOSED:
        is_sound = message->body;
        break;
    case TN_MESSAGE_START:
        is_sound = message->body || message->header.execution == TN_NO_EXECUTION;
        break;
    case TN_MESSAGE_ERROR:
        is_sound = tn_body_is_text(message->body);
        break;
    default:
        break;
    }
    return is_sound || tn_message_refuse(message, error);
}

bool tn_message_refuse(const tn_message *message, GError **error) {
    const tn_message_header *header = &message->header;
    return tn_fail(error, TN_ERROR_IO, "a message is damaged: kind %u, execution %u, subject %u",
                   header->kind, header->execution, header->subject);
}

GByteArray *tn_text_body_new(const char *text) {
    return g_byte_array_new_take((guint8 *)g_strdup(text), strlen(text) + 1);
}

bool tn_body_is_text(const GByteArray *body) {
    return body && body->len > 0 && body->data[body->len - 1] == '\0';
}
