/* cli/out_of_memory.h: what happens when the system refuses memory that no limit foresaw. */
#pragma once

/* From now on the program says so and exits with 1. GLib would dump core, and cJSON would leave
 * values out of its output or call its input invalid. */
void tn_out_of_memory_report(void);
