#include "model/catalog/statistics.h"

#include "base/json.h"
#include "tests/model/estimators/fixture.h"

static tn_table_list read_tables(const cJSON *json) {
    tn_table_list tables;
    g_autoptr(GError) error = NULL;
    tn_statistics_from_json(tn_test_arena(), json, "file", &tables, &error);
    tn_test_assert_ok(error);
    return tables;
}

Test(statistics, what_is_written_reads_back) {
    tn_table_list tables = read_tables(tn_test_parse_json(tn_test_read(tn_test_statistics_path())));
    g_autoptr(cJSON) first = tn_statistics_to_json(tables);
    g_autoptr(cJSON) second = tn_statistics_to_json(read_tables(first));
    cr_expect(cJSON_Compare(first, second, true));
    cr_expect_str_eq(tn_test_json_text(second, "tables.0.columns.3.max"), "Infinity");
    cr_expect_eq(tn_test_json_number(second, "tables.0.columns.10.histogram.buckets.1.3"), 60);
    cr_expect_str_eq(tn_test_json_text(second, "tables.0.keys.0.references"), "r");
    cr_expect_eq(tn_test_json_number(second, "tables.3.partitioning.partitions.3.upper"), 40);
    cr_expect_str_eq(tn_test_json_text(second, "tables.4.partitioning.partitions.1.values.2"), "e");
}

/* The column's fields have apostrophes for quotes. */
static void expect_refusal(const char *top, const char *column, const char *message) {
    char *text = tn_arena_printf(
        tn_test_arena(),
        "{%s 'tables': [{'name': 't', 'rows': 1, 'columns': [{'name': 'a', %s}]}]}", top, column);
    g_autoptr(tn_catalog) catalog = tn_catalog_new();
    g_autoptr(GError) error = NULL;
    cr_assert_not(
        tn_statistics_load(catalog, tn_test_write("s.json", g_strdelimit(text, "'", '"')), &error));
    tn_test_assert_contains(error->message, "s.json: ");
    tn_test_assert_contains(error->message, message);
}

#define COUNTED "'type': 'int', 'avg_size': 4, 'ndv': 1"

Test(statistics, faults_are_located) {
    expect_refusal("'version': 2,", COUNTED, "version");
    expect_refusal("", COUNTED ", 'nvd': 3", "ndv");
    expect_refusal("", COUNTED ", 'null_fraction': 2", "tables[0].columns[0].null_fraction");
    expect_refusal("", COUNTED ", 'min': 'low'", "columns[0].min");
    expect_refusal("", COUNTED ", 'min': 2, 'max': 1", "columns[0]: \"min\" is above \"max\"");
    expect_refusal("", "'type': 'int', 'avg_size': 4, 'ndv': 1e31", "from 0 to 1e+30, found 1e+31");
    expect_refusal("", "'type': 'blob9', 'unknown': true", "columns[0].type");
    expect_refusal("", COUNTED ", 'histogram': {'mcv': [['x', 1]]}", "histogram.mcv[0][0]");
    expect_refusal("", COUNTED ", 'histogram': {'buckets': [[5, 9, 1, 1], [0, 4, 2, 1]]}",
                   "rising order");
}
