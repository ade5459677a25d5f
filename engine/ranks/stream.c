#include "engine/ranks/stream.h"

#include <errno.h>
#include <sys/socket.h>
#include <xxhash.h>

/* DATA stands for a read from storage, whose rate is being measured. No local read is summed. */
static uint64_t checksum_of_body(const tn_letter *letter) {
    bool is_summed = letter->body && letter->envelope.kind != TN_LETTER_DATA;
    return is_summed ? XXH3_64bits(letter->body->data, letter->body->len) : 0;
}

void tn_letter_write_head(const tn_letter *letter, uint8_t out[sizeof(tn_letter_head)]) {
    tn_letter_head head = {.envelope = letter->envelope,
                           .has_body = letter->body != NULL,
                           .body_bytes = letter->body ? letter->body->len : 0,
                           .body_checksum = checksum_of_body(letter)};
    memcpy(head.build, tn_build_name, sizeof head.build);
    head.checksum = XXH3_64bits(&head, offsetof(tn_letter_head, checksum));
    memcpy(out, &head, sizeof head);
}

static bool fail_damaged(GError **error) {
    return tn_fail(error, TN_ERROR_IO, "sent a damaged letter");
}

static bool check_build(const uint8_t name[TN_BUILD_NAME_BYTES], GError **error) {
    if (memcmp(name, tn_build_name, TN_BUILD_NAME_BYTES) == 0)
        return true;
    g_autofree char *theirs = g_strndup((const char *)name, TN_BUILD_NAME_BYTES);
    if (!g_regex_match_simple("^[0-9][!-~]+$", theirs, G_REGEX_RAW | G_REGEX_DOLLAR_ENDONLY, 0) ||
        strcmp(theirs, tn_build_name) == 0)
        return fail_damaged(error);
    return tn_fail(error, TN_ERROR_IO,
                   "is build %s of Tarn, not %s; every machine needs the same build", theirs,
                   tn_build_name);
}

static bool begin(tn_arrival *arrival, const uint8_t bytes[sizeof(tn_letter_head)],
                  GError **error) {
    tn_letter_head head;
    memcpy(&head, bytes, sizeof head);
    if (head.checksum != XXH3_64bits(bytes, offsetof(tn_letter_head, checksum)))
        return fail_damaged(error);
    *arrival = (tn_arrival){.letter.envelope = head.envelope, .body_checksum = head.body_checksum};
    if (head.has_body)
        arrival->letter.body = g_byte_array_new_take(g_malloc(head.body_bytes), head.body_bytes);
    return true;
}

static bool check_whole(const tn_arrival *arrival, GError **error) {
    return (checksum_of_body(&arrival->letter) == arrival->body_checksum &&
            tn_letter_is_sound(&arrival->letter)) ||
           fail_damaged(error);
}

bool tn_arrival_add(tn_arrival *arrival, const uint8_t *chunk, size_t bytes, GError **error) {
    if (!arrival->letter.body) {
        if (bytes >= TN_BUILD_NAME_BYTES && !check_build(chunk, error))
            return false;
        if (bytes < sizeof(tn_letter_head))
            return fail_damaged(error);
        if (!begin(arrival, chunk, error))
            return false;
        chunk += sizeof(tn_letter_head);
        bytes -= sizeof(tn_letter_head);
    }
    GByteArray *body = arrival->letter.body;
    size_t missing_bytes = body ? body->len - arrival->filled_bytes : 0;
    if (bytes > missing_bytes)
        return fail_damaged(error);
    if (body && bytes > 0)
        memcpy(body->data + arrival->filled_bytes, chunk, bytes);
    arrival->filled_bytes += bytes;
    arrival->is_whole = bytes == missing_bytes;
    return !arrival->is_whole || check_whole(arrival, error);
}

static bool write_all(int socket, const uint8_t *data, size_t bytes) {
    for (size_t done = 0; done < bytes;) {
        ssize_t n = send(socket, data + done, bytes - done, MSG_NOSIGNAL);
        if (n < 0 && errno != EINTR)
            return false;
        done += (size_t)MAX(n, 0);
    }
    return true;
}

static bool read_all(int socket, uint8_t *into, size_t bytes) {
    for (size_t done = 0; done < bytes;) {
        ssize_t n = recv(socket, into + done, bytes - done, MSG_WAITALL);
        if (n == 0 || (n < 0 && errno != EINTR))
            return false;
        done += (size_t)MAX(n, 0);
    }
    return true;
}

bool tn_letter_write(int socket, const tn_letter *letter) {
    uint8_t head[sizeof(tn_letter_head)];
    tn_letter_write_head(letter, head);
    return write_all(socket, head, sizeof head) &&
           (!letter->body || write_all(socket, letter->body->data, letter->body->len));
}

/* The name comes by itself, since another build's head may be shorter. */
bool tn_letter_read(int socket, tn_letter *letter, GError **error) {
    uint8_t head[sizeof(tn_letter_head)];
    tn_arrival arrival;
    if (!read_all(socket, head, TN_BUILD_NAME_BYTES) || !check_build(head, error) ||
        !read_all(socket, head + TN_BUILD_NAME_BYTES, sizeof head - TN_BUILD_NAME_BYTES) ||
        !begin(&arrival, head, error))
        return false;
    *letter = arrival.letter;
    return (!letter->body || read_all(socket, letter->body->data, letter->body->len)) &&
           check_whole(&arrival, error);
}
