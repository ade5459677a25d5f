#include "tests/support/support.h"

#include "base/file.h"

#include <stdio.h>
#include <sys/wait.h>

/* A test is one process, so this is the state of one test. */
static struct {
    tn_arena *arena;
    char *folder;
    cJSON *documents;
} scratch;

__attribute__((destructor)) static void remove_scratch(void) {
    if (scratch.folder)
        tn_file_remove_tree(scratch.folder);
}

tn_arena *tn_test_arena(void) {
    if (!scratch.arena)
        scratch.arena = tn_arena_new();
    return scratch.arena;
}

const char *tn_test_keep(char *text) {
    const char *kept = tn_arena_strdup(tn_test_arena(), text);
    g_free(text);
    return kept;
}

const char *tn_test_path(const char *name) {
    if (!scratch.folder)
        scratch.folder = g_dir_make_tmp("tarn-test-XXXXXX", NULL);
    cr_assert_not_null(scratch.folder);
    return tn_test_keep(g_build_filename(scratch.folder, name, NULL));
}

const char *tn_test_write(const char *name, const char *text) {
    GError *error = NULL;
    const char *path = tn_test_path(name);
    tn_file_write(path, text, strlen(text), &error);
    tn_test_assert_ok(error);
    return path;
}

const char *tn_test_read(const char *path) {
    GError *error = NULL;
    char *text = tn_file_read_text(path, &error);
    tn_test_assert_ok(error);
    return tn_test_keep(text);
}

const char *tn_test_data(const char *name) {
    const char *root = g_getenv("TARN_DATA");
    const char *path = tn_test_keep(g_build_filename(root ? root : "../shared", name, NULL));
    if (!g_file_test(path, G_FILE_TEST_EXISTS)) {
        cr_assert(g_strcmp0(g_getenv("CI"), "true") != 0, "%s is missing: set TARN_DATA", path);
        cr_skip_test("%s is missing: set TARN_DATA", path);
    }
    return path;
}

const char *tn_test_program(void) {
    return g_getenv("TARN") ? g_getenv("TARN") : "build/tarn";
}

void tn_test_require_ranks(void) {
    const char *path = tn_test_keep(g_strconcat(tn_test_program(), "-rank", NULL));
    if (!g_file_test(path, G_FILE_TEST_IS_EXECUTABLE)) {
        cr_assert(g_strcmp0(g_getenv("CI"), "true") != 0, "%s is missing", path);
        cr_skip_test("%s is missing: install Open MPI", path);
    }
}

char **tn_test_command(const char *const *arguments) {
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    g_strv_builder_add(builder, tn_test_program());
    g_strv_builder_addv(builder, (const char **)arguments);
    return g_strv_builder_end(builder);
}

char **tn_test_environment(void) {
    return g_environ_setenv(g_get_environ(), "XDG_CACHE_HOME", tn_test_path("cache"), TRUE);
}

tn_test_run tn_test_spawn(const char *folder, const char *const *command) {
    g_auto(GStrv) environment = tn_test_environment();
    GError *error = NULL;
    char *out, *err;
    int status;
    g_spawn_sync(folder, (char **)command, environment, G_SPAWN_DEFAULT, NULL, NULL, &out, &err,
                 &status, &error);
    tn_test_assert_ok(error);
    cr_assert(WIFEXITED(status), "%s died of signal %d: %s", command[0], WTERMSIG(status), err);
    return (tn_test_run){
        .status = WEXITSTATUS(status), .out = tn_test_keep(out), .err = tn_test_keep(err)};
}

tn_test_run tn_test_tarn(const char *const *arguments) {
    g_auto(GStrv) command = tn_test_command(arguments);
    return tn_test_spawn(NULL, (const char *const *)command);
}

const char *tn_test_output(tn_test_run run) {
    cr_assert_eq(run.status, 0, "tarn exited with %d: %s", run.status, run.err);
    return run.out;
}

const cJSON *tn_test_parse_json(const char *text) {
    cJSON *json = cJSON_Parse(text);
    cr_assert_not_null(json, "expected JSON, found: %s", text);
    if (!scratch.documents)
        scratch.documents = cJSON_CreateArray();
    cJSON_AddItemToArray(scratch.documents, json);
    return json;
}

const cJSON *tn_test_json_at(const cJSON *json, const char *path) {
    g_auto(GStrv) steps = g_strsplit(path, ".", 0);
    for (char **step = steps; *step; step++) {
        json = cJSON_IsArray(json) ? cJSON_GetArrayItem(json, (int)strtol(*step, NULL, 10))
                                   : cJSON_GetObjectItemCaseSensitive(json, *step);
        cr_assert_not_null(json, "no \"%s\" on the path %s", *step, path);
    }
    return json;
}

double tn_test_json_number(const cJSON *json, const char *path) {
    const cJSON *number = tn_test_json_at(json, path);
    cr_assert(cJSON_IsNumber(number), "%s is not a number", path);
    return cJSON_GetNumberValue(number);
}

const char *tn_test_json_text(const cJSON *json, const char *path) {
    const char *text = cJSON_GetStringValue(tn_test_json_at(json, path));
    cr_assert_not_null(text, "%s is not a string", path);
    return text;
}

void tn_test_assert_ok(const GError *error) {
    cr_assert_null(error, "unexpected error: %s", error ? error->message : "");
}

void tn_test_assert_contains(const char *text, const char *part) {
    cr_assert_not_null(strstr(text, part), "expected \"%s\" in: %s", part, text);
}
