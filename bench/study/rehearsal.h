/* bench/study/rehearsal.h: a measured run waits out its rates and arrivals in real time, so it is
 * simulated first, to refuse one that nobody could wait for. */
#pragma once
#include "model/job/run.h"

/* Fails if the run would last more than TN_MAX_MEASURED_SECONDS. */
bool tn_rehearse(const tn_job *job, const tn_policy *policy, tn_backend backend,
                 const tn_schedulers *schedulers, GError **error);
