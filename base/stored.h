/* base/stored.h: the JSON files that Tarn stores. docs/compatibility.md lists them. */
#pragma once
#include "base/json.h"

/* Indented, and whole or not at all. */
bool tn_stored_write(const char *path, const cJSON *json, GError **error);

/* For a file that Tarn can make again, such as a cache's. *json, which the caller frees, is NULL if
 * the file is absent or damaged. A failed read is an error, as is a version above `newest`.
 * `long_list` may be NULL, or else is the key for tn_json_read_large_file. */
bool tn_stored_find(const char *path, int newest, const char *long_list, cJSON **json,
                    GError **error);
