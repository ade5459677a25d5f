#include "base/stage.h"

#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

struct tn_stage {
    char *folder, *mark;
    char *staged; /* NULL until it begins */
    int lock;     /* the open folder; the system unlocks it if the process dies */
    bool may_withdraw;
};

tn_stage *tn_stage_open(const char *folder, const char *mark, const char *rival, bool shares_lock,
                        GError **error) {
    if (!tn_file_make_folder(folder, error))
        return NULL;
    g_autoptr(tn_stage) stage = g_new(tn_stage, 1);
    *stage = (tn_stage){g_strdup(folder), g_build_filename(folder, mark, NULL), .lock = -1};
    stage->lock = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (stage->lock >= 0 && flock(stage->lock, (shares_lock ? LOCK_SH : LOCK_EX) | LOCK_NB) == 0)
        return g_steal_pointer(&stage);
    if (errno == EWOULDBLOCK)
        return tn_fail_null(error, TN_ERROR_IO, "%s: another %s is running in this folder", folder,
                            rival);
    tn_file_fail(folder, error);
    return NULL;
}

void tn_stage_free(tn_stage *stage) {
    if (!stage)
        return;
    if (stage->staged)
        tn_file_remove_tree(stage->staged);
    if (stage->lock >= 0)
        close(stage->lock);
    g_free(stage->staged);
    g_free(stage->mark);
    g_free(stage->folder);
    g_free(stage);
}

bool tn_stage_mark(tn_stage *stage, GError **error) {
    if (mkdir(stage->mark, ACCESSPERMS) != 0)
        return errno == EEXIST || tn_file_fail(stage->mark, error);
    stage->may_withdraw = true;
    return true;
}

const char *tn_stage_begin(tn_stage *stage, GError **error) {
    if (!tn_stage_mark(stage, error))
        return NULL;
    stage->staged = g_build_filename(stage->mark, "new", NULL);
    tn_file_remove_tree(stage->staged);
    if (mkdir(stage->staged, ACCESSPERMS) == 0)
        return stage->staged;
    tn_file_fail(stage->staged, error);
    return NULL;
}

/* As for a draft, only a file that replaces another waits for the disk. */
static bool await_disk(const tn_stage *stage, const char *name, GError **error) {
    g_autofree char *from = g_build_filename(stage->staged, name, NULL);
    g_autofree char *to = g_build_filename(stage->folder, name, NULL);
    bool replaces;
    if (!tn_file_exists(to, &replaces, error))
        return false;
    if (!replaces)
        return true;
    int file = open(from, O_RDONLY | O_CLOEXEC);
    bool ok = (file >= 0 && fsync(file) == 0) || tn_file_fail(from, error);
    if (file >= 0)
        close(file);
    return ok;
}

static bool remove_old(const tn_stage *stage, const char *name, GError **error) {
    g_autofree char *path = g_build_filename(stage->folder, name, NULL);
    return unlink(path) == 0 || errno == ENOENT || tn_file_fail(path, error);
}

static bool move_in(const tn_stage *stage, const char *name, GError **error) {
    g_autofree char *from = g_build_filename(stage->staged, name, NULL);
    g_autofree char *to = g_build_filename(stage->folder, name, NULL);
    if (rename(from, to) == 0)
        return true;
    if (errno != ENOENT)
        return tn_file_fail(to, error);
    g_autofree char *folder = g_path_get_dirname(to);
    return tn_file_make_folder(folder, error) && (rename(from, to) == 0 || tn_file_fail(to, error));
}

bool tn_stage_publish(tn_stage *stage, const GPtrArray *old, const GPtrArray *new, GError **error) {
    bool ok = true;
    for (size_t i = 0; ok && i < new->len; i++)
        ok = await_disk(stage, new->pdata[i], error);
    if (!ok)
        return false;
    stage->may_withdraw = false;
    for (size_t i = old->len; ok && i-- > 0;)
        ok = remove_old(stage, old->pdata[i], error);
    for (size_t i = 0; ok && i < new->len; i++)
        ok = move_in(stage, new->pdata[i], error);
    if (!ok)
        return false;
    tn_file_remove_tree(stage->staged);
    return rmdir(stage->mark) == 0 || tn_file_fail(stage->mark, error);
}

void tn_stage_withdraw(tn_stage *stage) {
    if (stage->may_withdraw)
        tn_file_remove_tree(stage->mark);
}
