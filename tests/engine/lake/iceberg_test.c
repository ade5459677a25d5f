/* Oracle: the Iceberg table specification, applied by hand to the rows that each test wrote. */
#include "engine/lake/iceberg/transform.h"
#include "engine/lake/scan/deletes.h"
#include "tests/engine/lake/iceberg_tables.h"

#define SNAPSHOT(id, schema)                                                                       \
    "{'snapshot-id':" #id ",'schema-id':" #schema ",'manifest-list':'" TN_ICEBERG_RECORDED         \
    "metadata/snap-" #id ".avro'}"
#define ID_AND_NAME "{'id':1,'name':'id','type':'long'},{'id':2,'name':'name','type':'string'}"

enum { POSITIONS = 1, EQUALITIES = 2 };

static void put(const char *name, const char *columns, const int32_t *ids, const char *rows) {
    tn_lakes_write_parquet(tn_arena_printf(tn_test_arena(), "t/data/%s", name), columns, rows,
                           (tn_parquet_options){.field_ids = ids, .row_group_rows = 2});
}

static void put_rows(const char *name, const char *rows) {
    put(name, "id BIGINT; name VARCHAR", (int32_t[]){1, 2}, rows);
}

/* One snapshot and one schema. Spec 1 applies the transform to field 1. */
static void describe(const char *fields, const char *transform, const char *more) {
    tn_iceberg_write_metadata(
        "v1.metadata.json", 2,
        tn_arena_printf(tn_test_arena(),
                        "'current-snapshot-id':1,'snapshots':[" SNAPSHOT(
                            1, 0) "],'current-schema-id':0,"
                                  "'schemas':[{'schema-id':0,'fields':[%s]}],'partition-specs':[{'"
                                  "spec-id':0,'fields':[]},"
                                  "{'spec-id':1,'fields':[{'source-id':1,'transform':'%s'}]}]%s",
                        fields, transform, more));
}

Test(lake_iceberg, buckets_hash_as_in_the_specifications_appendix) {
    tn_value values[] = {
        tn_value_integer(TN_TYPE(INTEGER), 34), tn_value_integer(tn_type_decimal(4, 2), 1420),
        tn_value_integer(TN_TYPE(DATE), 17486),
        tn_value_integer(TN_TYPE(TIMESTAMP), 1510871468000000), tn_value_string("iceberg", 7)};
    const int32_t hashes[] = {2017239379, -500754589, -653330422, -2047944441, 1210000089};
    for (size_t i = 0; i < G_N_ELEMENTS(values); i++)
        cr_assert_eq(tn_iceberg_bucket(&values[i], INT32_MAX), (uint32_t)(hashes[i] & INT32_MAX),
                     "%zu", i);
}

Test(lake_iceberg, every_transform_prunes_the_other_partition_and_keeps_its_edges) {
    static const struct {
        const char *transform, *iceberg_type, *type, *kept, *pruned;
        int64_t kept_partition, pruned_partition;
    } CASES[] = {
        {"identity", "long", "BIGINT", "5", "6", 5, 6},
        {"truncate[10]", "long", "BIGINT", "-1", "0", -10, 0},
        {"bucket[16]", "long", "BIGINT", "34", "35", 2017239379 % 16, 0},
        {"year", "date", "DATE", "2020-12-31", "2021-01-01", 50, 51},
        {"month", "date", "DATE", "2020-03-01", "2020-02-29", 602, 601},
        {"day", "timestamp", "TIMESTAMP", "1969-12-30 23:59:59", "1970-01-01 00:00:00", -2, 0},
        {"hour", "timestamptz", "TIMESTAMP", "1970-01-02 00:59:59.999999", "1970-01-02 01:00:00",
         24, 25},
    };
    tn_arena *arena = tn_test_arena();
    for (size_t i = 0; i < G_N_ELEMENTS(CASES); i++) {
        const char *column = tn_arena_printf(arena, "v %s", CASES[i].type);
        put("kept", column, (int32_t[]){1}, CASES[i].kept);
        put("pruned", column, (int32_t[]){1}, CASES[i].pruned);
        put("null", column, (int32_t[]){1}, "NULL");
        tn_iceberg_write_snapshot(
            1, TN_ICEBERG_FILES({"kept", .spec = 1, .partition = CASES[i].kept_partition},
                                {"pruned", .spec = 1, .partition = CASES[i].pruned_partition},
                                {"null", .spec = 1, .has_null_partition = true}));
        describe(tn_arena_printf(arena, "{'id':1,'name':'v','type':'%s'}", CASES[i].iceberg_type),
                 CASES[i].transform, "");
        const char *sql = tn_arena_printf(arena, "SELECT v FROM t WHERE v = CAST('%s' AS %s)",
                                          CASES[i].kept, CASES[i].type);
        tn_lakes_result result =
            tn_lakes_expect(TN_LAKES_SCAN(sql), tn_arena_printf(arena, "%s\n", CASES[i].kept));
        cr_assert_eq(result.io.files_opened, 1, "%s", CASES[i].transform);
        cr_assert_eq(tn_lakes_expect(TN_LAKES_SCAN("SELECT v FROM t WHERE v IS NULL"), "NULL\n")
                         .io.files_opened,
                     1);
    }
}

Test(lake_iceberg, a_truncated_string_bounds_all_that_start_with_it) {
    tn_bounds bounds = {0};
    tn_bytes prefix = {(const uint8_t *)"ab", 2};
    tn_transform_narrow(tn_transform_parse("truncate[2]"), TN_TYPE(STRING), prefix, prefix,
                        tn_test_arena(), &bounds);
    tn_bounds inside = tn_bounds_of_value(tn_value_string("ab\xF4z", 4)),
              outside = tn_bounds_of_value(tn_value_string("ad", 2));
    cr_assert(tn_bounds_may_meet(&bounds, &inside) && !tn_bounds_may_meet(&bounds, &outside));
}

Test(lake_iceberg, column_bounds_prune_files_and_an_unknown_transform_prunes_nothing) {
    put_rows("a", "1|a\n");
    put_rows("b", "7|b\n");
    tn_iceberg_write_snapshot(1, TN_ICEBERG_FILES({"a", .bounded_id = 1, .low = 1, .high = 1},
                                                  {"b", .spec = 1, .has_null_partition = true}));
    describe(ID_AND_NAME, "zorder", "");
    cr_assert_eq(
        tn_lakes_expect(TN_LAKES_SCAN("SELECT * FROM t WHERE id > 1"), "7|b\n").io.files_opened, 1);
}

Test(lake_iceberg, snapshots_are_read_by_field_id_with_their_own_schema) {
    put("old", "id INTEGER; name VARCHAR", (int32_t[]){1, 2}, "1|dropped\n");
    put("new", "name VARCHAR; key BIGINT; n INTEGER", (int32_t[]){3, 1, 4},
        "added|5000000000|NULL\n");
    tn_iceberg_write_snapshot(1, TN_ICEBERG_FILES({.name = "old"}));
    tn_iceberg_write_snapshot(
        2, TN_ICEBERG_FILES({.name = "old"}, {.name = "new"}, {"old", .is_removed = true}));
    tn_iceberg_write_metadata("00009-a.metadata.json", 2, "'schema':{'fields':[" ID_AND_NAME "]}");
    tn_iceberg_write_metadata(
        "00010-b.metadata.json", 2,
        "'current-snapshot-id':2,'snapshots':[" SNAPSHOT(1, 0) "," SNAPSHOT(
            2, 1) "],'current-schema-id':1,"
                  "'schemas':[{'schema-id':0,'fields':[" ID_AND_NAME
                  "]},{'schema-id':1,'fields':[{'id':1,'name':'key','type':'long'},"
                  "{'id':3,'name':'name','type':'string'},{'id':4,'name':'n','type':'int','initial-"
                  "default':42}]}],"
                  "'refs':{'first':{'snapshot-id':1,'type':'tag'}},"
                  "'snapshot-log':[{'snapshot-id':1,'timestamp-ms':1000},{'snapshot-id':2,'"
                  "timestamp-ms':3000}]");
    tn_lakes_expect(TN_LAKES_SCAN("SELECT * FROM t"), "1|NULL|42\n5000000000|added|NULL\n");
    tn_lakes_expect(TN_LAKES_SCAN("SELECT * FROM t FOR VERSION AS OF 1"), "1|dropped\n");
    tn_lakes_expect(TN_LAKES_SCAN("SELECT * FROM t FOR VERSION AS OF 'first'"), "1|dropped\n");
    tn_lakes_expect(TN_LAKES_SCAN("SELECT * FROM t FOR TIMESTAMP AS OF '1970-01-01 00:00:02'"),
                    "1|dropped\n");
    tn_lakes_expect_error(TN_LAKES_SCAN("SELECT * FROM t FOR TIMESTAMP AS OF '1970-01-01'"),
                          "no snapshot is as old");
    tn_lakes_expect_error(TN_LAKES_SCAN("SELECT * FROM t FOR VERSION AS OF 3"),
                          "no snapshot has the id 3");
    tn_lakes_write_text("t/metadata/version-hint.text", "9\n");
    tn_lakes_expect(TN_LAKES_SCAN("SELECT id FROM t"), "");
}

/* Oracle: HadoopTableOperations.refresh(), which stops at the first missing number. */
Test(lake_iceberg, a_stale_version_hint_is_followed_to_the_latest_commit) {
    const char *const versions[] = {"v1", "v2", "v3", "v5"};
    for (size_t i = 0; i < G_N_ELEMENTS(versions); i++)
        tn_iceberg_write_metadata(
            tn_arena_printf(tn_test_arena(), "%s.metadata.json", versions[i]), 2,
            tn_arena_printf(tn_test_arena(),
                            "'schema':{'fields':[{'id':1,'name':'%s','type':'int'}]}",
                            versions[i]));
    tn_lakes_write_text("t/metadata/version-hint.text", "1");
    tn_lakes_expect(TN_LAKES_SCAN("SELECT v3 FROM t"), "");
}

Test(lake_iceberg, files_without_ids_need_a_name_mapping_and_may_lack_partition_columns) {
    put("a", "label VARCHAR", NULL, "x\n");
    tn_iceberg_write_snapshot(1, TN_ICEBERG_FILES({"a", .spec = 1, .partition = 8}));
    describe(ID_AND_NAME, "identity", "");
    tn_lakes_expect_error(TN_LAKES_SCAN("SELECT * FROM t"), "no name mapping");
    describe(ID_AND_NAME, "identity",
             ",'properties':{'schema.name-mapping.default':'[{\\'field-id\\':2,\\'names\\':[\\'"
             "name\\',\\'label\\']}]'}");
    tn_lakes_expect(TN_LAKES_SCAN("SELECT * FROM t"), "8|x\n");
}

Test(lake_iceberg, deletes_follow_sequence_numbers_and_partitions) {
    put_rows("a", "1|a\n2|b\n3|NULL\n4|d\n5|e\n");
    put_rows("other", "11|b\n");
    put_rows("later", "6|b\n7|NULL\n");
    put("positions", "file_path VARCHAR; pos BIGINT",
        (int32_t[]){TN_DELETED_PATH_ID, TN_DELETED_POSITION_ID},
        TN_ICEBERG_RECORDED "data/a|3\n" TN_ICEBERG_RECORDED "data/gone|0\n");
    put("names", "name VARCHAR", (int32_t[]){2}, "b\nNULL\n");
    put("ids", "id BIGINT", (int32_t[]){1}, "1\n");
    tn_iceberg_write_snapshot(
        1, TN_ICEBERG_FILES({"a", .sequence = 1, .spec = 1},
                            {"other", .sequence = 1, .spec = 1, .partition = 10},
                            {"later", .sequence = 2, .spec = 1},
                            {"positions", POSITIONS, 1, .spec = 1},
                            {"names", EQUALITIES, 2, .spec = 1, .equality_id = 2},
                            {"ids", EQUALITIES, 3, .equality_id = 1}));
    describe(ID_AND_NAME, "truncate[10]", "");
    tn_lakes_expect(TN_LAKES_SCAN("SELECT id FROM t"), "5\n11\n6\n7\n");
    tn_lakes_expect(TN_LAKES_SCAN("SELECT name FROM t WHERE id IN (4, 5)"), "e\n");
    cr_assert_str_eq(TN_TEST_OUTPUT("sql", "--lake", tn_lakes_root(), "--workers", "3", "--format",
                                    "csv", "-c", "SELECT count(*) AS n FROM t"),
                     "n\n4\n");
}

Test(lake_iceberg, newer_features_are_refused) {
    put_rows("a", "1|a\n");
    tn_iceberg_write_snapshot(
        1, TN_ICEBERG_FILES({.name = "a"}, {"a", POSITIONS, .format = "PUFFIN"}));
    describe(ID_AND_NAME, "void", "");
    tn_lakes_expect_error(TN_LAKES_SCAN("SELECT * FROM t"), "expected Parquet, found PUFFIN");
    tn_iceberg_write_metadata("v2.metadata.json", 3, "'schemas':[]");
    tn_lakes_expect_error(TN_LAKES_SCAN("SELECT * FROM t"),
                          "v2.metadata.json: expected Iceberg format-version 1 or 2, found 3");
}

Test(lake_iceberg, a_manifest_or_metadata_file_cut_anywhere_is_an_error_with_its_path) {
    put_rows("a", "1|a\n");
    tn_iceberg_write_snapshot(1, TN_ICEBERG_FILES({.name = "a"}));
    describe(ID_AND_NAME, "void", "");
    const char *const names[] = {"t/metadata/1-m0.avro", "t/metadata/v1.metadata.json"};
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        g_autoptr(GString) file = tn_lakes_read_bytes(tn_lakes_path(names[i]));
        for (size_t length = 0; length < file->len; length++) {
            tn_lakes_write_bytes(names[i], file->str, length);
            tn_lakes_expect_error(TN_LAKES_SCAN("SELECT * FROM t"), names[i]);
        }
        tn_lakes_write_bytes(names[i], file->str, file->len);
    }
    tn_lakes_expect(TN_LAKES_SCAN("SELECT * FROM t"), "1|a\n");
}
