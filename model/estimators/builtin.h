/* model/estimators/builtin.h: the built-in estimators, in the order that `tarn list` shows. Each is
 * one file or folder that defines tn_estimator_NAME, and one line here. */
#pragma once
#include "tarn/estimator.h"

#define TN_BUILTIN_ESTIMATORS(X)                                                                   \
    X(starrocks)                                                                                   \
    X(postgres)                                                                                    \
    X(duckdb)                                                                                      \
    X(sample)                                                                                      \
    X(wander_join)                                                                                 \
    X(bayes_net)                                                                                   \
    X(factor_join)                                                                                 \
    X(bound)                                                                                       \
    X(tarn)                                                                                        \
    X(process)

#define TN_DECLARE_ESTIMATOR(name) extern const tarn_estimator tn_estimator_##name;
TN_BUILTIN_ESTIMATORS(TN_DECLARE_ESTIMATOR)
