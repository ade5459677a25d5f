/* engine/lake/iceberg/version.h: which metadata file is current, with no catalog to ask. */
#pragma once
#include "engine/lake/store/store.h"

/* The one that version-hint.text names or the last of its successors; without a hint the only one,
 * or the one with the highest number. */
const tn_store_entry *tn_iceberg_current_version(tn_store *store, const char *folder,
                                                 tn_store_entry_list entries, GError **error);
