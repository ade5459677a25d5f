/* tests/support/installed.h: a copy of Tarn that `make install` has put in the scratch folder. */
#pragma once
#include "tests/support/support.h"

/* Runs bash in that folder, or in the source folder for NULL, with SCRATCH naming the scratch
 * folder. Both streams come back as `out`. */
tn_test_run tn_test_shell(const char *folder, const char *script);

/* Runs make with that target and those variables, on the build that is under test. */
void tn_test_make(const char *arguments);

/* Installs into the scratch folder's "prefix", sets PATH for it, and returns its share/tarn. */
const char *tn_test_install(void);
