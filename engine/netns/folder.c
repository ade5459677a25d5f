#include "engine/netns/folder.h"

#include "base/file.h"
#include "engine/netns/devices.h"
#include "engine/netns/groups.h"

#include <errno.h>
#include <fcntl.h>
#include <glib/gstdio.h>
#include <sys/file.h>

#define PREFIX "tarn-ranks-"
/* Made once the folder is locked, so that a sweep cannot take it for dead before then. */
static const char IN_USE[] = "in-use";

static int open_folder(const char *path) {
    return open(path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
}

bool tn_folder_make(tn_folder *folder, GError **error) {
    *folder = (tn_folder){g_dir_make_tmp(PREFIX "XXXXXX", error), -1};
    if (!folder->path)
        return false;
    folder->lock = open_folder(folder->path);
    if (flock(folder->lock, LOCK_EX) != 0)
        return tn_file_fail(folder->path, error);
    return tn_folder_link(folder->path, IN_USE, ".", error);
}

void tn_folder_remove(tn_folder *folder) {
    if (!folder->path)
        return;
    /* What cannot go yet keeps its links, for a later sweep. */
    bool are_groups_gone = tn_groups_remove(folder->path);
    tn_devices_remove(folder->path);
    if (are_groups_gone)
        tn_file_remove_tree(folder->path);
    close(folder->lock);
    g_clear_pointer(&folder->path, g_free);
}

static bool is_orphan(int folder) {
    struct stat status;
    return fstat(folder, &status) == 0 && status.st_uid == geteuid() &&
           faccessat(folder, IN_USE, F_OK, 0) == 0 && flock(folder, LOCK_EX | LOCK_NB) == 0;
}

void tn_folder_sweep(void) {
    g_autoptr(GDir) temporary = g_dir_open(g_get_tmp_dir(), 0, NULL);
    for (const char *name; temporary && (name = g_dir_read_name(temporary));) {
        g_autofree char *path = g_build_filename(g_get_tmp_dir(), name, NULL);
        int lock = g_str_has_prefix(name, PREFIX) ? open_folder(path) : -1;
        if (lock >= 0 && is_orphan(lock))
            tn_folder_remove(&(tn_folder){g_steal_pointer(&path), lock});
        else if (lock >= 0)
            close(lock);
    }
}

bool tn_folder_link(const char *folder, const char *name, const char *target, GError **error) {
    g_autofree char *path = g_build_filename(folder, name, NULL);
    return symlink(target, path) == 0 || tn_file_fail(path, error);
}

bool tn_kernel_write(const char *folder, const char *name, GError **error, const char *format,
                     ...) {
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_autofree char *path = g_build_filename(folder, name, NULL);
    int file = open(path, O_WRONLY | O_CLOEXEC);
    bool ok =
        (file >= 0 && write(file, text, strlen(text)) >= 0) ||
        tn_fail(error, TN_ERROR_IO, "%s: cannot write \"%s\": %s", path, text, g_strerror(errno));
    if (file >= 0)
        close(file);
    return ok;
}
