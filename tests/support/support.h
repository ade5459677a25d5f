/* tests/support/support.h: scratch files, the shared data, and runs of the program.
 * Each test is a process of its own, and what these functions return lasts until it ends. */
#pragma once
#include "base/arena.h"

#include <cJSON.h>
#include <criterion/criterion.h>
#include <string.h>

/* The .timeout of every test that could hang. When a test with a shorter one starts beside another,
 * Criterion 2.4 leaks a timer, and that fails the run under LeakSanitizer. */
enum { TN_TEST_HUNG_S = 600 };

tn_arena *tn_test_arena(void);
/* Moves text that GLib allocated into that arena. */
const char *tn_test_keep(char *text);

/* A path in this test's own scratch folder, which is removed afterwards. */
const char *tn_test_path(const char *name);
/* Writes a scratch file and returns its path. */
const char *tn_test_write(const char *name, const char *text);
const char *tn_test_read(const char *path);

/* A path under TARN_DATA. Without the data the test is skipped, or fails under CI=true. */
const char *tn_test_data(const char *name);

/* Without Open MPI the test is skipped, or fails under CI=true. */
void tn_test_require_ranks(void);

typedef struct {
    int status;
    const char *out, *err;
} tn_test_run;

/* Runs the program that TARN names, with its cache folder in the scratch folder. */
#define TN_TEST_TARN(...) tn_test_tarn((const char *const[]){__VA_ARGS__, NULL})
tn_test_run tn_test_tarn(const char *const *arguments);
const char *tn_test_program(void);
/* The words and the environment of such a run. The caller frees them. */
char **tn_test_command(const char *const *arguments);
char **tn_test_environment(void);
/* Runs any program, by its path, in that environment. A NULL folder is the source folder. */
tn_test_run tn_test_spawn(const char *folder, const char *const *command);

/* These expect success, and return standard output as text or parsed. */
#define TN_TEST_OUTPUT(...) tn_test_output(TN_TEST_TARN(__VA_ARGS__))
#define TN_TEST_JSON(...) tn_test_parse_json(TN_TEST_OUTPUT(__VA_ARGS__, "--format", "json"))
const char *tn_test_output(tn_test_run run);
const cJSON *tn_test_parse_json(const char *text);

/* Follows a path of keys and indexes, such as "runs.0.makespan", which must exist. */
const cJSON *tn_test_json_at(const cJSON *json, const char *path);
double tn_test_json_number(const cJSON *json, const char *path);
const char *tn_test_json_text(const cJSON *json, const char *path);

void tn_test_assert_ok(const GError *error);
void tn_test_assert_contains(const char *text, const char *part);
