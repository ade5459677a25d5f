/* base/json.h: Tarn's own JSON files, read with checks and written at full precision. */
#pragma once
#include "base/arena.h"
#include "base/units.h"

#include <cJSON.h>
#include <stdint.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC(cJSON, cJSON_Delete)

/* The caller frees the result. A syntax error reads `NAME:LINE:COLUMN: cause`. */
cJSON *tn_json_parse(const char *text, const char *name, GError **error);
cJSON *tn_json_read_file(const char *path, GError **error);

/* A tree takes ten times the memory of its text. So this keeps any very long list under `key` as
 * one raw node, which can be copied and printed like any other, and read with tn_json_next. */
cJSON *tn_json_read_large_file(const char *path, const char *key, GError **error);

/* Checked access to a tree. The reader keeps the first fault, as `NAME: a.b[2].c: cause`, and
 * later calls give their fallbacks, so that a run of reads needs one test at its end:
 *
 *     tn_json_reader reader = {.root = json, .name = path};
 *     tn_json_check_keys(&reader, json, TN_JSON_WORDS("nic", "slots"));
 *     double nic = tn_json_quantity(&reader, json, "nic", TN_UNIT_RATE, INFINITY);
 *     return tn_json_finish(&reader, error);
 *
 * A getter reads object[key], or `object` itself if key is NULL. It gives the fallback if the
 * object is NULL, or the value is absent or null. Text is borrowed from the tree. */
typedef struct {
    const cJSON *root;
    const char *name;
    const struct tn_json_cursor *cursor; /* within a raw list */
    GError *error;
} tn_json_reader;

#define TN_JSON_WORDS(...) ((const char *const[]){__VA_ARGS__, NULL})
/* Doubles hold every integer up to here. */
#define TN_JSON_MAX_INTEGER (INT64_C(1) << 53)

/* Hands over the fault, if any. Call it exactly once. */
bool tn_json_finish(tn_json_reader *reader, GError **error);
void tn_json_fail(tn_json_reader *reader, const cJSON *at, const char *format, ...)
    G_GNUC_PRINTF(3, 4);
/* Fails with `expected WHAT, found VALUE`. */
void tn_json_fail_expected(tn_json_reader *reader, const cJSON *at, const char *what);

/* Expects an object (or NULL) with only these keys, each at most once. */
void tn_json_check_keys(tn_json_reader *reader, const cJSON *object, const char *const *known);
/* For an object whose keys are names of the user's choosing. */
void tn_json_check_distinct_keys(tn_json_reader *reader, const cJSON *object);
void tn_json_require(tn_json_reader *reader, const cJSON *object, const char *const *keys);
/* Refuses a "version" above `newest`. A file without one is taken as version 1. */
void tn_json_check_version(tn_json_reader *reader, const cJSON *object, int newest);

/* NULL if absent or null. */
const cJSON *tn_json_get(const cJSON *object, const char *key);
const cJSON *tn_json_object(tn_json_reader *reader, const cJSON *object, const char *key);
const cJSON *tn_json_array(tn_json_reader *reader, const cJSON *object, const char *key);
const char *tn_json_text(tn_json_reader *reader, const cJSON *object, const char *key,
                         const char *fallback);
/* A copy in the arena, unless it is the fallback. */
const char *tn_json_keep_text(tn_json_reader *reader, tn_arena *arena, const cJSON *object,
                              const char *key, const char *fallback);
bool tn_json_bool(tn_json_reader *reader, const cJSON *object, const char *key, bool fallback);
double tn_json_number(tn_json_reader *reader, const cJSON *object, const char *key, double min,
                      double max, double fallback);
int64_t tn_json_integer(tn_json_reader *reader, const cJSON *object, const char *key, int64_t min,
                        int64_t max, int64_t fallback);
/* A string with units, or a number in the base unit. A rate must be above zero. */
double tn_json_quantity(tn_json_reader *reader, const cJSON *object, const char *key, tn_unit unit,
                        double fallback);
/* A size, rounded to whole bytes. */
uint64_t tn_json_bytes(tn_json_reader *reader, const cJSON *object, const char *key,
                       uint64_t fallback);
/* The index of the value among `words`. */
int tn_json_choice(tn_json_reader *reader, const cJSON *object, const char *key,
                   const char *const *words, int fallback);

/* Goes through a list, raw or not, until its end or a fault. Do not leave the loop early, and do
 * not keep an item or its texts.
 *
 *     for (tn_json_cursor at = {.reader = reader, .list = list}; tn_json_next(&at);)
 *         use(at.item);
 */
typedef struct tn_json_cursor {
    tn_json_reader *reader;
    const cJSON *list; /* may be NULL */
    const cJSON *item;
    size_t n_items; /* so far */
    const char *rest, *end;
} tn_json_cursor;

bool tn_json_next(tn_json_cursor *cursor);

/* For messages: the text in quotes, on one line, and cut short if it is long. Free it. */
char *tn_json_quote(const char *text, size_t max_characters);

/* Use these rather than cJSON_Print, which drops the last digit of some doubles. Infinities and
 * NaN become null. The first indents, ends with a newline, and is freed with g_free. */
char *tn_json_print(const cJSON *json);
void tn_json_append(GString *out, const cJSON *json);
void tn_json_append_text(GString *out, const char *text);
/* Appends a new object to an array, and returns it. */
cJSON *tn_json_push_object(cJSON *array);
