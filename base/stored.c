#include "base/stored.h"

#include "base/file.h"

#include <string.h>

bool tn_stored_write(const char *path, const cJSON *json, GError **error) {
    g_autofree char *text = tn_json_print(json);
    return tn_file_write(path, text, strlen(text), error);
}

bool tn_stored_find(const char *path, int newest, const char *long_list, cJSON **json,
                    GError **error) {
    *json = NULL;
    bool exists;
    if (!tn_file_exists(path, &exists, error))
        return false;
    if (!exists)
        return true;
    g_autoptr(GError) fault = NULL;
    g_autoptr(cJSON) found = long_list ? tn_json_read_large_file(path, long_list, &fault)
                                       : tn_json_read_file(path, &fault);
    if (fault && !g_error_matches(fault, TN_ERROR, TN_ERROR_INPUT)) {
        g_propagate_error(error, g_steal_pointer(&fault));
        return false;
    }
    if (!cJSON_IsObject(found))
        return true;
    tn_json_reader reader = {.root = found, .name = path};
    tn_json_check_version(&reader, found, newest);
    if (!tn_json_finish(&reader, error))
        return false;
    *json = g_steal_pointer(&found);
    return true;
}
