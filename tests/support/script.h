/* tests/support/script.h: shell scripts around the program. */
#pragma once
#include "tests/support/support.h"

/* Runs bash in the scratch folder. There `tarn` is the program, with its cache in .cache, and with
 * only the programs in bin/ at hand: so no gnuplot, unless the test puts one there. */
tn_test_run tn_test_script(const char *script);
