/* engine/ranks/disk.h: one of a host's disks, which answers fetches on a thread of its own.
 *
 * The bytes come from the lake's files, or from scratch data. On `netns` as many bytes are first
 * read from a device that the kernel throttles, since the page cache escapes its limits. */
#pragma once
#include "engine/lake/store/store.h"
#include "engine/ranks/letter.h"

/* A fetch travels as one letter. */
#define TN_MAX_FETCH_BYTES (UINT64_C(2) << 30)

typedef struct tn_disk tn_disk;

typedef struct {
    tn_post *post;
    tn_store *store;
    int scratch_file;
    int device; /* opened for direct reads, and taken over; -1 for none */
    tn_disk_sharing sharing;
    bool is_cache; /* then it only takes the time: the worker has the bytes */
    double rate;   /* as stated, in bytes a second */
} tn_disk_setup;

tn_disk *tn_disk_new(const tn_disk_setup *setup);
/* Drops the fetches that are waiting. */
void tn_disk_free(tn_disk *disk);

/* Takes a FETCH, which it answers with DATA or NO_DATA, or a FORGET. */
void tn_disk_deliver(tn_disk *disk, const tn_letter *letter);

/* The body of a FETCH. */
GByteArray *tn_disk_request(const char *path, const tn_store_span *spans, size_t n_spans);
