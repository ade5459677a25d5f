/* base/stage.h: replaces several files of one folder together. They are made in a subfolder, the
 * mark, and then moved into place. The folder never has old files beside new ones, and has the mark
 * for as long as the work is unfinished, even after a kill. Errors start with a path. */
#pragma once
#include "base/error.h"

typedef struct tn_stage tn_stage;

/* Makes the folder and locks it, or says that another `rival` is running there. Those who share the
 * lock exclude only those who do not, and may do no more than mark. Borrows `mark`, a name. */
tn_stage *tn_stage_open(const char *folder, const char *mark, const char *rival, bool shares_lock,
                        GError **error);
/* Drops files that were not published, but leaves the mark. */
void tn_stage_free(tn_stage *stage);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(tn_stage, tn_stage_free)

bool tn_stage_mark(tn_stage *stage, GError **error);
/* Marks, and gives an empty folder for the new files. The stage owns the path. */
const char *tn_stage_begin(tn_stage *stage, GError **error);

/* Removes the `old` files from last to first, moves in the `new` from first to last, and removes
 * the mark. So a name that is last in both is there only when all are. Names are relative paths. */
bool tn_stage_publish(tn_stage *stage, const GPtrArray *old, const GPtrArray *new, GError **error);

/* After a failure: removes the mark if the folder is still just as this stage found it. */
void tn_stage_withdraw(tn_stage *stage);
