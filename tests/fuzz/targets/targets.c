#include "base/file.h"
#include "tests/fuzz/targets/readers.h"
#include "tests/fuzz/targets/stand_ins.h"

#define READERS(...) ((const tn_fuzz_reader[]){__VA_ARGS__, {0}})

const tn_fuzz_target tn_fuzz_targets[] = {
    {"parquet", READERS({"t.parquet", tn_fuzz_table})},
    {"csv", READERS({"t.csv", tn_fuzz_table}, {"t", tn_fuzz_table})},
    {"iceberg", READERS({"t", tn_fuzz_table})},
    {"manifest", READERS({"manifest.avro", tn_fuzz_manifest})},
    {"sql", READERS({"input.sql", tn_fuzz_sql}, {"schema.sql", tn_fuzz_schema})},
    {"statistics", READERS({"statistics.json", tn_fuzz_statistics})},
    {"dump", READERS({"dump.json", tn_fuzz_dump})},
    {"report", READERS({"report.txt", tn_fuzz_report})},
    {"scenario", READERS({"scenario.json", tn_fuzz_scenario})},
    {"stored", READERS({"results.json", tn_fuzz_results}, {"record.json", tn_fuzz_record},
                       {"layout.json", tn_fuzz_layout}, {"profile.json", tn_fuzz_profile},
                       {"workload.sql", tn_fuzz_workload}, {"numbers.txt", tn_fuzz_numbers})},
    {"replies",
     READERS({"scheduler", tn_fuzz_scheduler_replies}, {"estimator", tn_fuzz_estimator_replies},
             {"s3", tn_fuzz_s3_replies}, {"webhdfs", tn_fuzz_webhdfs_replies})},
    {"exchange", READERS({"damage", tn_fuzz_damage}, {"plan", tn_fuzz_plan}, {"rows", tn_fuzz_rows},
                         {"filter", tn_fuzz_filter}, {"letter", tn_fuzz_letter})},
    {0},
};

static const char OPENING[] = "==> ", CLOSING[] = " <==\n";

/* In place: a rename for each input would slow the fuzzer. A file whose path is taken by another is
 * left out. */
static void put(const char *folder, const char *name, const char *data, size_t bytes) {
    g_autofree char *path = g_build_filename(folder, name, NULL);
    g_autofree char *parent = g_path_get_dirname(path);
    g_mkdir_with_parents(parent, 0700);
    g_file_set_contents_full(path, data, (gssize)bytes, G_FILE_SET_CONTENTS_NONE, 0600, NULL);
}

void tn_fuzz_put(const char *folder, const char *name, const char *text) {
    put(folder, name, text, strlen(text));
}

/* The path that a line at `at` announces, if it stays within the folder. */
static char *announced_path(const char *at, const char *end) {
    size_t left = (size_t)(end - at);
    const char *closing =
        left > strlen(OPENING) && memcmp(at, OPENING, strlen(OPENING)) == 0
            ? memmem(at + strlen(OPENING), left - strlen(OPENING), CLOSING, strlen(CLOSING))
            : NULL;
    if (!closing)
        return NULL;
    size_t length = (size_t)(closing - at) - strlen(OPENING);
    g_autofree char *path = g_strndup(at + strlen(OPENING), length);
    return strcspn(path, "\n") == length && !strstr(path, "..") ? g_steal_pointer(&path) : NULL;
}

static void unpack(const char *folder, const char *first_name, const char *input, size_t bytes) {
    g_autofree char *name = g_strdup(first_name);
    const char *start = input, *end = input + bytes;
    for (const char *line = input; line;) {
        char *next_name = announced_path(line, end);
        const char *line_end = memchr(line, '\n', (size_t)(end - line));
        if (next_name) {
            if (line > input)
                put(folder, name, start, (size_t)MAX(line - 1 - start, 0));
            g_free(name);
            name = next_name;
            start = line_end + 1;
        }
        line = line_end ? line_end + 1 : NULL;
    }
    put(folder, name, start, (size_t)(end - start));
}

bool tn_fuzz_feed(const tn_fuzz_target *target, const char *folder, const uint8_t *input,
                  size_t bytes, GError **error) {
    tn_file_remove_tree(folder);
    unpack(folder, target->readers->file, (const char *)input, bytes);
    tn_stand_ins_begin();
    bool ok = true;
    for (const tn_fuzz_reader *reader = target->readers; ok && reader->file; reader++) {
        g_autofree char *path = g_build_filename(folder, reader->file, NULL);
        ok = !g_file_test(path, G_FILE_TEST_EXISTS) || reader->read(folder, path, error);
    }
    tn_stand_ins_end();
    return ok;
}
