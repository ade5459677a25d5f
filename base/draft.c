#include "base/draft.h"

#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

struct tn_draft {
    char *path;
    char *target;    /* where the path's links lead */
    char *temporary; /* NULL if there is no such file */
    int file;
    bool replaces;
};

/* Unlike realpath, this also follows a link to a file that is yet to be. */
static char *follow_links(const char *path, GError **error) {
    g_autofree char *at = g_strdup(path);
    char link[PATH_MAX];
    for (ssize_t n; (n = readlink(at, link, sizeof link - 1)) >= 0;) {
        link[n] = '\0';
        g_autofree char *folder = g_path_get_dirname(at);
        g_free(at);
        at = g_path_is_absolute(link) ? g_strdup(link) : g_build_filename(folder, link, NULL);
    }
    if (errno == EINVAL || errno == ENOENT)
        return g_steal_pointer(&at);
    tn_file_fail(path, error);
    return NULL;
}

static int create_in(const char *folder, char **name) {
    g_free(*name);
    *name = g_build_filename(folder, ".tarn-XXXXXX", NULL);
    return g_mkstemp_full(*name, O_WRONLY | O_CLOEXEC, DEFFILEMODE);
}

/* `old` is NULL if there is no file to replace. */
static bool open_temporary(tn_draft *draft, const struct stat *old, GError **error) {
    draft->target = follow_links(draft->path, error);
    if (!draft->target)
        return false;
    g_autofree char *folder = g_path_get_dirname(draft->target);
    g_autofree char *name = NULL;
    draft->file = create_in(folder, &name);
    if (draft->file < 0 && errno == ENOENT) {
        if (!tn_file_make_folder(folder, error))
            return false;
        draft->file = create_in(folder, &name);
    }
    if (draft->file < 0)
        return tn_file_fail(draft->path, error);
    draft->temporary = g_steal_pointer(&name);
    draft->replaces = old;
    /* Some file systems have no permissions, and refuse. */
    return !old || fchmod(draft->file, old->st_mode & ACCESSPERMS) == 0 || errno == EPERM ||
           tn_file_fail(draft->path, error);
}

static bool is_open_as(const struct stat *status, int file) {
    struct stat other;
    return fstat(file, &other) == 0 && other.st_dev == status->st_dev &&
           other.st_ino == status->st_ino;
}

static bool open_draft(tn_draft *draft, GError **error) {
    if (g_str_has_suffix(draft->path, "/"))
        return tn_fail(error, TN_ERROR_IO, "%s: expected a file's name, found a folder's",
                       draft->path);
    struct stat old;
    if (stat(draft->path, &old) != 0)
        return errno == ENOENT ? open_temporary(draft, NULL, error)
                               : tn_file_fail(draft->path, error);
    if (is_open_as(&old, STDOUT_FILENO))
        draft->file = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0);
    else if (is_open_as(&old, STDERR_FILENO))
        draft->file = fcntl(STDERR_FILENO, F_DUPFD_CLOEXEC, 0);
    else if (S_ISREG(old.st_mode))
        return open_temporary(draft, &old, error);
    else
        draft->file = open(draft->path, O_WRONLY | O_NOCTTY | O_CLOEXEC);
    return draft->file >= 0 || tn_file_fail(draft->path, error);
}

tn_draft *tn_draft_new(const char *path, GError **error) {
    g_autoptr(tn_draft) draft = g_new(tn_draft, 1);
    *draft = (tn_draft){.path = g_strdup(path), .file = -1};
    return open_draft(draft, error) ? g_steal_pointer(&draft) : NULL;
}

void tn_draft_free(tn_draft *draft) {
    if (!draft)
        return;
    if (draft->file >= 0)
        close(draft->file);
    if (draft->temporary)
        unlink(draft->temporary);
    g_free(draft->temporary);
    g_free(draft->target);
    g_free(draft->path);
    g_free(draft);
}

bool tn_draft_append(tn_draft *draft, const char *data, size_t bytes, GError **error) {
    for (size_t done = 0; done < bytes;) {
        ssize_t n = write(draft->file, data + done, bytes - done);
        if (n < 0 && errno != EINTR)
            return tn_file_fail(draft->path, error);
        done += (size_t)MAX(n, 0);
    }
    return true;
}

bool tn_draft_finish(tn_draft *draft, GError **error) {
    if ((draft->replaces && fsync(draft->file) != 0) || close(g_steal_fd(&draft->file)) != 0 ||
        (draft->temporary && rename(draft->temporary, draft->target) != 0))
        return tn_file_fail(draft->path, error);
    g_clear_pointer(&draft->temporary, g_free);
    return true;
}
