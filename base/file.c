#include "base/file.h"

#include "base/draft.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <ftw.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum { CHUNK_BYTES = 64 << 10 };
static const size_t MAX_TEXT_BYTES = (size_t)2 << 30;
static const char BYTE_ORDER_MARK[] = "\xEF\xBB\xBF";

tn_text_position tn_text_position_at(const char *text, size_t offset) {
    return tn_text_position_from((tn_text_position){.line = 1, .column = 1}, text, offset);
}

tn_text_position tn_text_position_from(tn_text_position origin, const char *text, size_t offset) {
    tn_text_position position = origin;
    for (size_t i = 0; i < offset && text[i]; i++) {
        bool continues_character = (text[i] & 0xC0) == 0x80;
        if (text[i] == '\n')
            position = (tn_text_position){.line = position.line + 1, .column = 1};
        else if (!continues_character)
            position.column++;
    }
    return position;
}

static bool fail_too_large(const char *path, size_t max_bytes, GError **error) {
    bool in_gib = max_bytes % (1 << 30) == 0;
    return tn_fail(error, TN_ERROR_LIMIT, "%s: the file is larger than the limit of %g %s", path,
                   (double)max_bytes / (in_gib ? 1 << 30 : 1 << 20), in_gib ? "GiB" : "MiB");
}

/* g_file_get_contents takes no limit, and a pipe or /dev/zero may never end. No text has a NUL. */
static bool read_within(int file, const char *path, size_t max_bytes, GString *text,
                        GError **error) {
    struct stat status;
    if (fstat(file, &status) != 0)
        return tn_file_fail(path, error);
    while (MAX((size_t)status.st_size, text->len) <= max_bytes) {
        char chunk[CHUNK_BYTES];
        ssize_t n = TEMP_FAILURE_RETRY(read(file, chunk, sizeof chunk));
        if (n < 0)
            return tn_file_fail(path, error);
        g_string_append_len(text, chunk, n);
        if (n == 0 || memchr(chunk, '\0', (size_t)n))
            return true;
    }
    return fail_too_large(path, max_bytes, error);
}

static bool check_is_text(const char *path, const GString *text, GError **error) {
    const char *end;
    if (g_utf8_validate_len(text->str, text->len, &end))
        return true;
    tn_text_position at = tn_text_position_at(text->str, (size_t)(end - text->str));
    return tn_fail(error, TN_ERROR_INPUT,
                   "%s:%zu:%zu: expected UTF-8 text, found the byte 0x%02X; save the file as UTF-8",
                   path, at.line, at.column, (unsigned char)*end);
}

char *tn_file_read_text_within(const char *path, size_t max_bytes, GError **error) {
    int file = open(path, O_RDONLY | O_NOCTTY | O_CLOEXEC);
    if (file < 0) {
        tn_file_fail(path, error);
        return NULL;
    }
    g_autoptr(GString) text = g_string_new(NULL);
    bool is_read = read_within(file, path, max_bytes, text, error);
    close(file);
    if (!is_read || !check_is_text(path, text, error))
        return NULL;
    if (g_str_has_prefix(text->str, BYTE_ORDER_MARK))
        g_string_erase(text, 0, (gssize)strlen(BYTE_ORDER_MARK));
    return g_string_free(g_steal_pointer(&text), FALSE);
}

char *tn_file_read_text(const char *path, GError **error) {
    return tn_file_read_text_within(path, MAX_TEXT_BYTES, error);
}

bool tn_file_write(const char *path, const char *data, size_t bytes, GError **error) {
    g_autoptr(tn_draft) draft = tn_draft_new(path, error);
    return draft && tn_draft_append(draft, data, bytes, error) && tn_draft_finish(draft, error);
}

bool tn_file_fail(const char *path, GError **error) {
    return tn_fail(error, TN_ERROR_IO, "%s: %s", path, g_strerror(errno));
}

static bool leads_nowhere(int cause) {
    return cause == ENOENT || cause == ENOTDIR || cause == ENAMETOOLONG || cause == EACCES;
}

bool tn_file_exists(const char *path, bool *exists, GError **error) {
    *exists = access(path, F_OK) == 0;
    return *exists || leads_nowhere(errno) || tn_file_fail(path, error);
}

GPtrArray *tn_file_list(const char *folder, const char *pattern, GError **error) {
    g_autofree struct dirent **entries = NULL;
    int n_entries = scandir(folder, &entries, NULL, alphasort);
    if (n_entries < 0 && !leads_nowhere(errno)) {
        tn_file_fail(folder, error);
        return NULL;
    }
    GPtrArray *names = g_ptr_array_new_with_free_func(g_free);
    for (int i = 0; i < n_entries; i++) {
        if (fnmatch(pattern, entries[i]->d_name, FNM_PERIOD) == 0)
            g_ptr_array_add(names, g_strdup(entries[i]->d_name));
        free(entries[i]);
    }
    return names;
}

bool tn_file_make_folder(const char *folder, GError **error) {
    return g_mkdir_with_parents(folder, ACCESSPERMS) == 0 || tn_file_fail(folder, error);
}

static int remove_entry(const char *path, G_GNUC_UNUSED const struct stat *status,
                        G_GNUC_UNUSED int kind, G_GNUC_UNUSED struct FTW *place) {
    remove(path);
    return 0;
}

void tn_file_remove_tree(const char *folder) {
    enum { OPEN_FOLDERS = 8 };
    nftw(folder, remove_entry, OPEN_FOLDERS, FTW_DEPTH | FTW_PHYS);
}
