/* cli/output.h: results to standard output, and remarks to standard error. */
#pragma once
#include "base/json.h"
#include "base/table.h"
#include "cli/options.h"

/* Makes a closed stream, and a file that outgrows `ulimit -f`, fail as a full disk does. Call it
 * first in main. */
void tn_output_prepare(void);

/* A failed write, as to a full disk, is an error. Text is for people: its control characters, but
 * for newlines and tabs, are shown as escapes. */
bool tn_output_text(const GString *text, GError **error);
/* Other formats keep every byte, unless they go to a terminal. */
bool tn_output_as(const GString *text, tn_format format, GError **error);
bool tn_output_json(const cJSON *json, GError **error);
/* As CSV if that is the format, and otherwise aligned. */
bool tn_output_table(const tn_text_table *table, tn_format format, GError **error);

/* A sentence may quote a name or value that holds line breaks or terminal controls. */
void tn_output_blank_controls(char *text);

/* One line that starts with "tarn: ". */
void tn_output_remark(const char *format, ...) G_GNUC_PRINTF(1, 2);
