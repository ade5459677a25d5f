#include "cli/out_of_memory.h"

#include <cJSON.h>
#include <glib.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void on_fatal(const char *domain, GLogLevelFlags level, const char *message, void *data) {
    const char *cause = strstr(message, "failed to allocate");
    if (!cause) {
        g_log_default_handler(domain, level, message, data);
        return;
    }
    fprintf(stderr, "tarn: out of memory: %s\n", cause);
    _Exit(EXIT_FAILURE);
}

void tn_out_of_memory_report(void) {
    g_log_set_handler("GLib", G_LOG_LEVEL_ERROR | G_LOG_FLAG_FATAL, on_fatal, NULL);
    cJSON_InitHooks(&(cJSON_Hooks){g_malloc, g_free});
}
