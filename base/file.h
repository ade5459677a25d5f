/* base/file.h: whole files, in and out. Errors start with the path. */
#pragma once
#include "base/error.h"

/* Reads UTF-8 text, less any byte-order mark, of at most 2 GiB or max_bytes. The caller frees it.
 */
char *tn_file_read_text(const char *path, GError **error);
char *tn_file_read_text_within(const char *path, size_t max_bytes, GError **error);

/* Writes the file whole or not at all, as base/draft.h says. */
bool tn_file_write(const char *path, const char *data, size_t bytes, GError **error);

/* These two tell a fault of the disk, which is an error, from a path that leads nowhere. */
bool tn_file_exists(const char *path, bool *exists, GError **error);
/* The sorted names that match a shell pattern. The caller frees them. */
GPtrArray *tn_file_list(const char *folder, const char *pattern, GError **error);

/* With its parents, unless it is there. */
bool tn_file_make_folder(const char *folder, GError **error);

/* Sets the error from errno, and yields false. */
bool tn_file_fail(const char *path, GError **error);

/* Removes what it can of a folder and all that is in it. Links are not followed. */
void tn_file_remove_tree(const char *folder);

/* A place in a text. Both count from 1, and the column counts characters. */
typedef struct {
    size_t line, column;
} tn_text_position;

tn_text_position tn_text_position_at(const char *text, size_t offset);
/* The same in a text that itself starts at `origin`. */
tn_text_position tn_text_position_from(tn_text_position origin, const char *text, size_t offset);
