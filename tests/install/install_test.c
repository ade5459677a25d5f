/* Oracles: the GNU conventions for PREFIX and DESTDIR, pkg-config, groff and bash. */
#include "base/version.h"
#include "tests/support/installed.h"

#include <glib.h>
#include <sys/stat.h>

static const char *output_of(const char *script) {
    return tn_test_output(tn_test_shell(tn_test_path(""), script));
}

Test(install, stages_under_destdir_and_uninstalls) {
    tn_test_make("install DESTDIR=\"$SCRATCH/stage\" PREFIX=\"/opt/o'tarn #2\"");
    cr_assert_str_eq(output_of("export PKG_CONFIG_PATH=\"stage/opt/o'tarn #2/lib/pkgconfig\"\n"
                               "pkg-config --modversion tarn\n"
                               "pkg-config --cflags tarn | xargs printf '[%s]'"),
                     TN_VERSION "\n[-I/opt/o'tarn #2/include]");
    tn_test_write("stage/opt/o'tarn #2/share/tarn/scenarios/mine.json", "{}");
    tn_test_make("uninstall DESTDIR=\"$SCRATCH/stage\" PREFIX=\"/opt/o'tarn #2\"");
    cr_assert_str_eq(output_of("find stage -type f -printf %f"), "mine.json");
}

Test(install, everyone_can_read_it_whatever_the_umask) {
    umask(077);
    tn_test_install();
    cr_assert_str_empty(output_of("find prefix/* ! -perm -o=r -o -type d ! -perm -o=x"));
}

Test(install, the_man_page_has_each_option_under_its_command) {
    tn_test_install();
    const char *page = output_of("groff -man -Tascii -ww -P-cbou prefix/share/man/man1/tarn.1");
    cr_assert_null(strstr(page, "warning:"), "%s", page);
    tn_test_assert_contains(page, "tarn " TN_VERSION);
    const char *import = strstr(page, "\n   import\n"), *next = strstr(page, "\n   calibrate\n");
    cr_assert(import && next > import);
    tn_test_assert_contains(tn_test_keep(g_strndup(import, (size_t)(next - import))),
                            "--block-size=SIZE\n              For a listing");
}

/* As bash does, it passes the part of the last word that follows any = or : in it. */
static void assert_completes(const char *line, const char *expected) {
    g_setenv("COMP_LINE", line, TRUE);
    const char *found =
        output_of(". prefix/share/bash-completion/completions/tarn\n"
                  "COMP_POINT=${#COMP_LINE}; set +e\n"
                  "_tarn tarn \"${COMP_LINE##*[ =:]}\"; printf %s \"${COMPREPLY[*]}\"");
    cr_expect_str_eq(found, expected, "%s: expected \"%s\", found \"%s\"", line, expected, found);
}

Test(install, bash_completes_commands_options_and_policies) {
    tn_test_install();
    assert_completes("tarn s", "study simulate sql");
    assert_completes("tarn --v", "--version");
    assert_completes("tarn explain --s", "--set-rows --schema --stats --scheduler --seed");
    assert_completes("tarn generate --o", "--output");
    assert_completes("tarn import ", "hdfs listing");
    assert_completes("tarn explain --format ", "text csv json dot");
    assert_completes("tarn sql --format=j", "json");
    assert_completes("tarn simulate a.json --scheduler star", "starrocks-2022 starrocks");
    assert_completes("tarn simulate a.json --scheduler delay:wa", "wait=");
    assert_completes("tarn sql --scheduler=starrocks:cache=false,po", "false,points= false,port=");
    assert_completes("tarn estimate --estimator pos", "postgres");
    assert_completes("tarn estimate --export=h", "hints");
    assert_completes("tarn simulate scen", "");
    assert_completes("tarn nonsense --", "");
}
