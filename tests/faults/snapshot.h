/* tests/faults/snapshot.h: all files under a scratch folder, to compare or to put back. */
#pragma once
#include "tests/support/support.h"

/* From each relative path to its GBytes. The caller frees it. A missing folder has no files. */
GHashTable *tn_test_snapshot(const char *folder);
/* Leaves nothing else in the folder. */
void tn_test_restore(const char *folder, GHashTable *snapshot);

/* A path of `part` that `whole` lacks or has with other bytes, or NULL. Paths that match the
 * regular expression `except` do not count, unless that is NULL. */
const char *tn_test_first_stranger(GHashTable *part, GHashTable *whole, const char *except);
