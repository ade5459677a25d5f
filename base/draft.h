/* base/draft.h: a file in the making, which takes its path only once it is whole. A link is written
 * through, and a file that is replaced keeps its permissions. What cannot be replaced, such as a
 * pipe, a device or our own standard output, gets the bytes as they come.
 * Errors start with the path. */
#pragma once
#include "base/error.h"

typedef struct tn_draft tn_draft;

/* Makes the path's folder if that is missing. */
tn_draft *tn_draft_new(const char *path, GError **error);
/* Leaves nothing of a draft that was not finished. */
void tn_draft_free(tn_draft *draft);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(tn_draft, tn_draft_free)

bool tn_draft_append(tn_draft *draft, const char *data, size_t bytes, GError **error);
/* Only a file that replaces another waits for the disk, so that a power cut cannot lose both. */
bool tn_draft_finish(tn_draft *draft, GError **error);

/* Matches the names of drafts, which a kill may leave behind. No table counts them as its files. */
#define TN_DRAFT_PATTERN ".tarn-??????"
