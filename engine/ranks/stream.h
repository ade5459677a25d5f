/* engine/ranks/stream.h: letters as a stream of bytes from one process to another.
 *
 * A reader refuses a letter from another build, and one whose checksums are wrong. It cannot go on
 * after that. Its errors say what the sender did, as in "sent a damaged letter", so callers put
 * the sender's name before them. */
#pragma once
#include "engine/ranks/letter.h"

enum { TN_BUILD_NAME_BYTES = 32 };

/* The version, and a digest of the sources that ranks run. Padded with zeros. */
extern const char tn_build_name[TN_BUILD_NAME_BYTES];

/* What precedes a body. */
typedef struct {
    char build[TN_BUILD_NAME_BYTES]; /* must stay first, for every build to find */
    tn_envelope envelope;
    uint32_t has_body, body_bytes;
    uint64_t body_checksum, checksum;
} tn_letter_head;

void tn_letter_write_head(const tn_letter *letter, uint8_t out[sizeof(tn_letter_head)]);

/* A letter that comes in chunks, of which the first starts with the head. A zeroed one awaits the
 * first, and so does one whose letter has been cleared. */
typedef struct {
    tn_letter letter;
    size_t filled_bytes;
    uint64_t body_checksum;
    bool is_whole;
} tn_arrival;

bool tn_arrival_add(tn_arrival *arrival, const uint8_t *chunk, size_t bytes, GError **error);

/* Blocking, on a stream socket. False without an error once the other end has gone. */
bool tn_letter_write(int socket, const tn_letter *letter);
bool tn_letter_read(int socket, tn_letter *letter, GError **error);
