/* Oracle: the defaults in docs/schedulers.md. */
#include "tests/support/support.h"

Test(list, text_and_csv_give_a_parameter_with_its_default) {
    const char *text = TN_TEST_OUTPUT("list");
    cr_assert(g_regex_match_simple("^schedulers:\n(  .*\n)*  starrocks +.*\n(      .*\n)*"
                                   "      points=256 (.*\n)*estimators:\n(.*\n)*rules:\n",
                                   text, 0, 0),
              "%s", text);
    const char *csv = TN_TEST_OUTPUT("list", "--format", "csv");
    cr_assert(g_str_has_prefix(csv, "kind,name,parameter,default,help\n"));
    tn_test_assert_contains(csv, "\nschedulers,starrocks,points,256,");
}
