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

enum { MIN_CAPACITY = 4 << 10, READ_BYTES = 1 << 20 };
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

typedef struct {
    char *data; /* has room for a terminator */
    size_t bytes, capacity;
} contents;

static bool fail_too_large(const char *path, size_t max_bytes, GError **error) {
    bool in_gib = max_bytes % (1 << 30) == 0;
    return tn_fail(error, TN_ERROR_LIMIT, "%s: the file is larger than the limit of %g %s", path,
                   (double)max_bytes / (in_gib ? 1 << 30 : 1 << 20), in_gib ? "GiB" : "MiB");
}

static bool reserve(contents *read, size_t capacity, const char *path, GError **error) {
    char *data = g_try_realloc(read->data, capacity + 1);
    if (!data)
        return tn_fail(error, TN_ERROR_LIMIT, "%s: the file does not fit in memory", path);
    read->data = data;
    read->capacity = capacity;
    return true;
}

/* Stops early at a NUL, which no text has. A pipe does not tell its size beforehand. */
static bool read_contents(int file, const char *path, size_t max_bytes, contents *so_far,
                          GError **error) {
    struct stat status;
    if (fstat(file, &status) != 0)
        return tn_file_fail(path, error);
    if ((size_t)status.st_size > max_bytes)
        return fail_too_large(path, max_bytes, error);
    size_t first_capacity = MAX((size_t)status.st_size + 1, MIN_CAPACITY);
    while (so_far->bytes <= max_bytes) {
        if (so_far->bytes == so_far->capacity &&
            !reserve(so_far, MIN(MAX(first_capacity, 2 * so_far->capacity), max_bytes + 1), path,
                     error))
            return false;
        char *into = so_far->data + so_far->bytes;
        ssize_t n = read(file, into, MIN(so_far->capacity - so_far->bytes, READ_BYTES));
        if (n < 0 && errno == EINTR)
            continue;
        if (n < 0)
            return tn_file_fail(path, error);
        so_far->bytes += (size_t)n;
        so_far->data[so_far->bytes] = '\0';
        if (n == 0 || memchr(into, '\0', (size_t)n))
            return true;
    }
    return fail_too_large(path, max_bytes, error);
}

static bool check_is_text(const char *path, const char *text, size_t bytes, GError **error) {
    if (g_str_has_prefix(text, "\xFF\xFE") || g_str_has_prefix(text, "\xFE\xFF"))
        return tn_fail(error, TN_ERROR_INPUT, "%s: the file is UTF-16; save it as UTF-8", path);
    const char *end;
    if (g_utf8_validate_len(text, bytes, &end))
        return true;
    tn_text_position at = tn_text_position_at(text, (size_t)(end - text));
    return tn_fail(error, TN_ERROR_INPUT, "%s:%zu:%zu: expected UTF-8 text, found the byte 0x%02X",
                   path, at.line, at.column, (unsigned char)*end);
}

char *tn_file_read_text_within(const char *path, size_t max_bytes, GError **error) {
    int file = open(path, O_RDONLY | O_NOCTTY | O_CLOEXEC);
    if (file < 0) {
        tn_file_fail(path, error);
        return NULL;
    }
    contents read = {0};
    bool is_read = read_contents(file, path, max_bytes, &read, error);
    close(file);
    g_autofree char *text = read.data;
    if (!is_read || !check_is_text(path, text, read.bytes, error))
        return NULL;
    if (g_str_has_prefix(text, BYTE_ORDER_MARK)) {
        size_t mark_bytes = strlen(BYTE_ORDER_MARK);
        memmove(text, text + mark_bytes, read.bytes - mark_bytes + 1);
    }
    return g_steal_pointer(&text);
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
