/* base/json_syntax.h: looks at JSON as text, for base/json_parse.c. */
#pragma once
#include "base/file.h"

#define TN_JSON_SPACE " \t\r\n"

/* With its quotes, or up to the end of the text. */
size_t tn_json_string_length(const char *quote);
/* Outside strings. A text has at least as many values. */
size_t tn_json_count_commas(const char *text, size_t length);

/* Says why cJSON stopped there. `origin` is where the text starts in its file. */
void tn_json_fail_syntax(const char *text, tn_text_position origin, const char *stop,
                         const char *name, GError **error);
