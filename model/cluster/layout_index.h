/* model/cluster/layout_index.h: finds a layout's files by their paths. Not thread-safe. */
#pragma once
#include "model/cluster/layout.h"

/* Starts as {.layout = ...}, and builds each part when it is first needed. */
typedef struct {
    const tn_layout *layout;
    const tn_layout_file **by_path; /* sorted */
    GHashTable *endings; /* each tail of each path, to its file; NULL if several have it */
} tn_layout_index;

void tn_layout_index_clear(tn_layout_index *index);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(tn_layout_index, tn_layout_index_clear)

/* The files at or under a path, in the layout's order. The caller frees the array. */
GPtrArray *tn_layout_index_under(tn_layout_index *index, const char *path);
/* The one file whose path ends with these whole names. */
const tn_layout_file *tn_layout_index_ending(tn_layout_index *index, const char *tail,
                                             GError **error);
