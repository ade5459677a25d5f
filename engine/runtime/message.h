/* engine/runtime/message.h: keeping and checking messages. */
#pragma once
#include "base/error.h"
#include "engine/runtime/transport.h"

/* Shares the body. */
tn_message *tn_message_copy(const tn_message *message);
void tn_message_free(tn_message *message);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(tn_message, tn_message_free)

/* Whether it is of a known kind, with the sort of body that the kind has. */
bool tn_message_check(const tn_message *message, GError **error);
/* For one that is about something which its receiver does not have. Returns false. */
bool tn_message_refuse(const tn_message *message, GError **error);

/* With a terminator, as the body of an ERROR. */
GByteArray *tn_text_body_new(const char *text);
bool tn_body_is_text(const GByteArray *body);
