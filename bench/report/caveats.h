/* bench/report/caveats.h: what a reader must know before quoting a study's numbers. */
#pragma once
#include "bench/study/study.h"

/* Sentences on how the numbers came about, each said once. */
tn_name_list tn_caveats_of(tn_arena *arena, const tn_study *study);
/* Of the study and of its runs, each once. */
tn_name_list tn_caveats_warnings(tn_arena *arena, const tn_study *study);
