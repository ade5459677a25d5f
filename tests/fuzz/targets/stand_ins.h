/* tests/fuzz/targets/stand_ins.h: takes the place of other programs and of servers, so that no
 * input can start or reach one. The linker sends calls of tn_child_* and tn_http_run here. */
#pragma once
#include "base/error.h"

/* Until the end, each question and request gets the next reply, or an error if none is left. */
void tn_stand_ins_begin(void);
void tn_stand_ins_end(void);

/* Each line is a reply. To a request, one that starts with ! is the body of a refusal. */
bool tn_stand_ins_read_replies(const char *path, GError **error);
