/* bench/report/findings.h: a study's results in sentences. */
#pragma once
#include "bench/study/study.h"

/* Who won and by how much, the distance from the bound, the bottleneck, how far simulation was
 * from measurement, and what did not finish. It names no winner inside the noise. */
tn_name_list tn_findings_of_point(tn_arena *arena, const tn_point *point);

/* Across the points: the cheapest that meets the target, the fastest, and who wins where. */
tn_name_list tn_findings_of_study(tn_arena *arena, const tn_study *study);
