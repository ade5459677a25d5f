/* bench/study/digest.h: a name for all that a run's result depends on. */
#pragma once
#include "bench/study/experiment.h"

/* Covers the program, its plug-ins, the scenario but for its lists of policies and seeds, the
 * files that it names, its SQL, its tables' data and one variant's plans. Each file, query and
 * table also gets a digest of its own in the object `inputs`. */
const char *tn_digest_variant(tn_arena *arena, const tn_experiment *experiment,
                              const tn_variant *variant, const tn_experiment_options *options,
                              cJSON *inputs, GError **error);

/* Adds the policy, with any files that its parameters name. */
const char *tn_digest_policy(tn_arena *arena, const char *variant_digest, const tn_policy *policy,
                             cJSON *inputs, GError **error);

const char *tn_digest_run(tn_arena *arena, const char *policy_digest, uint64_t seed,
                          tn_run_source source, bool keeps_ranges);
