/* Where a moved Iceberg table's files are looked for. Oracle: the paths, worked out by hand. */
#include "engine/lake/iceberg/relocate.h"
#include "tests/support/support.h"

static const char *found_at(const char *location, const char *table, const char *recorded) {
    const tn_iceberg_metadata metadata = {.path = "v1.metadata.json", .location = location};
    g_autoptr(GError) error = NULL;
    const char *path = tn_iceberg_relocate(&metadata, table, recorded, tn_test_arena(), &error);
    return path ? path : tn_arena_strdup(tn_test_arena(), error->message);
}

Test(relocate, files_under_the_location_move_with_the_table) {
    cr_assert_str_eq(found_at("s3a://b/t/", "/copy", "s3://b/t/data/1"), "/copy/data/1");
    cr_assert_str_eq(found_at("file:/w/t", "/copy", "file:///w/t/data/1"), "/copy/data/1");
}

Test(relocate, other_files_stay_in_their_store) {
    cr_assert_str_eq(found_at("s3a://b/t", "s3://b/t", "s3a://c/t2/1"), "s3://c/t2/1");
    cr_assert_str_eq(found_at("hdfs://n:8020/t", "webhdfs://n:9870/t", "hdfs://n:8020/t2/1"),
                     "webhdfs://n:9870/t2/1");
    cr_assert_str_eq(found_at("file:/w/t", "/copy", "file:/w/t2/1"), "/w/t2/1");
    cr_assert_str_eq(found_at("w/db/t", "/copy", "w/raw/1"), "/copy/../../raw/1");
}

Test(relocate, a_table_never_reaches_into_another_kind_of_store) {
    tn_test_assert_contains(found_at("s3://b/t", "s3://b/t", "file:/w/1"), "cannot find file:/w/1");
    tn_test_assert_contains(found_at("s3://b/t", "/copy", "s3://b/t2/1"), "outside the table's");
}
