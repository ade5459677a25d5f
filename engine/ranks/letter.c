#include "engine/ranks/letter.h"

tn_letter tn_letter_copy(const tn_letter *letter) {
    return (tn_letter){letter->envelope, letter->body ? g_byte_array_ref(letter->body) : NULL};
}

void tn_letter_clear(tn_letter *letter) {
    g_clear_pointer(&letter->body, g_byte_array_unref);
}

tn_letter tn_letter_with_text(tn_envelope envelope, const char *text) {
    return (tn_letter){envelope, tn_text_body_new(text)};
}

const char *tn_letter_text(const tn_letter *letter) {
    return (const char *)letter->body->data;
}

bool tn_letter_is_sound(const tn_letter *letter) {
    const tn_envelope *envelope = &letter->envelope;
    switch (envelope->kind) {
    case TN_LETTER_BEGIN:
    case TN_LETTER_READY:
    case TN_LETTER_FAILED:
    case TN_LETTER_NO_DATA:
        return tn_body_is_text(letter->body);
    case TN_LETTER_LAUNCH:
    case TN_LETTER_LAUNCHED:
    case TN_LETTER_DATA:
        return letter->body;
    case TN_LETTER_MESSAGE:
        return tn_message_check(&(tn_message){envelope->message, letter->body}, NULL);
    case TN_LETTER_PULSE:
        return envelope->pulse.rank < envelope->pulse.n_ranks &&
               (!letter->body || tn_body_is_text(letter->body));
    default:
        return envelope->kind <= TN_LETTER_QUIT;
    }
}
