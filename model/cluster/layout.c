/* Replica names. */
#include "model/cluster/layout.h"

#include <string.h>

bool tn_replica_parse(GHashTable *hosts, const char *text, tarn_replica *replica) {
    const char *colon = strrchr(text, ':');
    size_t n_digits = colon ? strspn(colon + 1, "0123456789") : 0;
    if (n_digits > 0 && colon[1 + n_digits] == '\0') {
        unsigned long disk = MIN(strtoul(colon + 1, NULL, 10), INT32_MAX);
        g_autofree char *name = g_strndup(text, (size_t)(colon - text));
        uint32_t found = GPOINTER_TO_UINT(g_hash_table_lookup(hosts, name));
        *replica = (tarn_replica){found - 1, (uint32_t)disk};
        if (found)
            return true;
    }
    uint32_t found = GPOINTER_TO_UINT(g_hash_table_lookup(hosts, text));
    *replica = (tarn_replica){found - 1, TARN_UNKNOWN_DISK};
    return found != 0;
}

char *tn_replica_format(const char *host_name, uint32_t disk) {
    return disk == TARN_UNKNOWN_DISK ? g_strdup(host_name)
                                     : g_strdup_printf("%s:%u", host_name, disk);
}
