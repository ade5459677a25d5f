/* engine/lake/store/local.c: this machine's file system. */
#include "base/file.h"
#include "engine/lake/store/backend.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sys/stat.h>
#include <unistd.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC(DIR, closedir)

static const char *without_scheme(const char *path) {
    return g_str_has_prefix(path, "file://") ? path + strlen("file://") : path;
}

static bool fail_with_errno(GError **error) {
    return tn_fail(error, TN_ERROR_IO, "%s", g_strerror(errno));
}

/* A link may lead nowhere. After any other failure, a table could lose a file unnoticed. */
static bool add_entry(DIR *folder, const char *name, tn_arena *arena, tn_store_entry_list *entries,
                      GError **error) {
    tn_store_entry entry = {.name = tn_arena_strdup(arena, name), .kind = TN_ENTRY_OTHER};
    struct stat status = {0};
    if (fstatat(dirfd(folder), name, &status, 0) != 0 && errno != ENOENT && errno != ENOTDIR &&
        errno != ELOOP && errno != EACCES)
        return tn_file_fail(name, error);
    if (S_ISDIR(status.st_mode)) {
        entry.kind = TN_ENTRY_FOLDER;
    } else if (S_ISREG(status.st_mode)) {
        entry.kind = TN_ENTRY_FILE;
        entry.bytes = status.st_size;
        /* Unlike the time of modification, this one cannot be set back. */
        entry.version = status.st_ctim.tv_sec * INT64_C(1000000000) + status.st_ctim.tv_nsec;
    }
    TN_PUSH(arena, entries, entry);
    return true;
}

static bool list(G_GNUC_UNUSED tn_http *http, const char *path, tn_arena *arena,
                 tn_store_entry_list *entries, GError **error) {
    g_autoptr(DIR) folder = opendir(without_scheme(path));
    if (!folder)
        return fail_with_errno(error);
    for (;;) {
        errno = 0;
        const struct dirent *found = readdir(folder);
        if (!found)
            return errno == 0 || fail_with_errno(error);
        if (strcmp(found->d_name, ".") != 0 && strcmp(found->d_name, "..") != 0 &&
            !add_entry(folder, found->d_name, arena, entries, error))
            return false;
    }
}

static bool file_bytes(G_GNUC_UNUSED tn_http *http, const char *path, int64_t *bytes,
                       GError **error) {
    struct stat status;
    if (stat(without_scheme(path), &status) != 0)
        return fail_with_errno(error);
    if (!S_ISREG(status.st_mode))
        return tn_fail(error, TN_ERROR_IO, "not a regular file");
    *bytes = status.st_size;
    return true;
}

static bool read_span(int file, tn_store_span span, GError **error) {
    for (size_t done = 0; done < span.bytes;) {
        ssize_t n = pread(file, span.into + done, span.bytes - done, span.offset + (off_t)done);
        if (n > 0)
            done += (size_t)n;
        else if (n == 0)
            return tn_fail(error, TN_ERROR_IO,
                           "truncated: expected at least %" PRId64 " bytes, found the file's end",
                           span.offset + (int64_t)span.bytes);
        else if (errno != EINTR)
            return fail_with_errno(error);
    }
    return true;
}

static bool read_spans(G_GNUC_UNUSED tn_http *http, const char *path, const tn_store_span *spans,
                       size_t n_spans, GError **error) {
    /* Without O_NONBLOCK, opening a named pipe would wait for ever. */
    int file = open(without_scheme(path), O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (file < 0)
        return fail_with_errno(error);
    bool ok = true;
    for (size_t i = 0; ok && i < n_spans; i++)
        ok = read_span(file, spans[i], error);
    close(file);
    return ok;
}

const tn_store_backend tn_store_local = {list, file_bytes, read_spans};
