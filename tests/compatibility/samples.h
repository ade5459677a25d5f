/* tests/compatibility/samples.h: the files in v1/, as the first release wrote or read them. They
 * are the oracle, so they never change: a later format gets a folder of its own. */
#pragma once
#include "tests/support/script.h"

#define TN_SAMPLES "tests/compatibility/v1/"

/* Runs a shell script in a scratch copy of the samples, where `tarn` is the program and finds no
 * gnuplot. Later scripts of a test get the same copy. */
tn_test_run tn_test_among_samples(const char *script);
