/* bench/report/report.h: a study as one HTML page that needs no other file. */
#pragma once
#include "bench/study/study.h"

#define TN_REPORT_FILE "report.html"

/* Writes FOLDER/report.html, and each figure's data, script, SVG and PDF into FOLDER/figures.
 * The study must have simulated runs. If gnuplot is missing or fails, the page has its tables and
 * says what it lacks, and so does a warning that is added to the study. */
bool tn_report_write(tn_study *study, const char *folder, size_t n_threads, GError **error);
