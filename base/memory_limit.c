#include "base/memory_limit.h"

#include "base/units.h"

#include <stdint.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

/* Any machine has this much, and small runs are too many to read the cgroup's files for each. */
static const double UNCHECKED_BYTES = 128e6;

static size_t limit_in_file(const char *folder, const char *name) {
    g_autofree char *path = g_build_filename(folder, name, NULL);
    g_autofree char *text = NULL;
    if (!g_file_get_contents(path, &text, NULL, NULL) || !g_ascii_isdigit(text[0]))
        return SIZE_MAX;
    return g_ascii_strtoull(text, NULL, 10);
}

/* The tightest limit on a group or on any group above it. */
static size_t limit_of_group(const char *mount, const char *group, const char *name) {
    g_autofree char *folder = g_strconcat(mount, group, NULL);
    size_t limit = limit_in_file(folder, name);
    for (char *slash; (slash = strrchr(folder + strlen(mount), '/'));) {
        *slash = '\0';
        size_t above = limit_in_file(folder, name);
        limit = MIN(limit, above);
    }
    return limit;
}

/* Lines are ID:CONTROLLERS:GROUP, with no controllers under cgroups v2. Source: cgroups(7). */
static size_t cgroup_limit(void) {
    g_autofree char *text = NULL;
    if (!g_file_get_contents("/proc/self/cgroup", &text, NULL, NULL))
        return SIZE_MAX;
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
    size_t limit = SIZE_MAX;
    for (char **line = lines; *line; line++) {
        g_auto(GStrv) parts = g_strsplit(*line, ":", 3);
        size_t found = SIZE_MAX;
        if (g_strv_length(parts) == 3 && parts[1][0] == '\0')
            found = limit_of_group("/sys/fs/cgroup", parts[2], "memory.max");
        else if (g_strv_length(parts) == 3 && g_str_equal(parts[1], "memory"))
            found = limit_of_group("/sys/fs/cgroup/memory", parts[2], "memory.limit_in_bytes");
        limit = MIN(limit, found);
    }
    return limit;
}

tn_memory_limits tn_memory_limits_get(void) {
    size_t machine = (size_t)sysconf(_SC_PHYS_PAGES) * (size_t)sysconf(_SC_PAGESIZE);
    size_t group = cgroup_limit();
    struct rlimit addresses = {.rlim_cur = RLIM_INFINITY};
    getrlimit(RLIMIT_AS, &addresses);
    return (tn_memory_limits){MIN(machine, group), addresses.rlim_cur};
}

bool tn_memory_check(double bytes, const char *what, GError **error) {
    if (bytes <= UNCHECKED_BYTES)
        return true;
    tn_memory_limits limits = tn_memory_limits_get();
    double limit = (double)MIN(limits.resident_bytes, limits.address_bytes);
    return bytes <= limit || tn_fail(error, TN_ERROR_LIMIT,
                                     "%s needs at least %s of memory, and the limit here is %s",
                                     what, tn_units_format(bytes, TN_UNIT_BYTES).text,
                                     tn_units_format(limit, TN_UNIT_BYTES).text);
}
