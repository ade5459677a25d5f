#include "model/estimators/registry.h"

#include "model/estimators/builtin.h"

#define ADDRESS_OF(name) &tn_estimator_##name,
static const tarn_estimator *const built_in[] = {TN_BUILTIN_ESTIMATORS(ADDRESS_OF)};

struct tn_estimators {
    GPtrArray *all;
};

tn_estimators *tn_estimators_new(void) {
    tn_estimators *estimators = g_new0(tn_estimators, 1);
    estimators->all = g_ptr_array_new();
    for (size_t i = 0; i < G_N_ELEMENTS(built_in); i++)
        g_ptr_array_add(estimators->all, (void *)built_in[i]);
    return estimators;
}

void tn_estimators_free(tn_estimators *estimators) {
    if (estimators)
        g_ptr_array_unref(estimators->all);
    g_free(estimators);
}

size_t tn_estimators_count(const tn_estimators *estimators) {
    return estimators->all->len;
}

const tarn_estimator *tn_estimators_at(const tn_estimators *estimators, size_t index) {
    return g_ptr_array_index(estimators->all, index);
}

const tarn_estimator *tn_estimators_find(const tn_estimators *estimators, const char *name) {
    for (size_t i = 0; i < tn_estimators_count(estimators); i++) {
        if (g_ascii_strcasecmp(tn_estimators_at(estimators, i)->name, name) == 0)
            return tn_estimators_at(estimators, i);
    }
    return NULL;
}

/* A fallback must be there before the estimator that names it, so no chain of them has a loop. */
bool tn_estimators_add(tn_estimators *estimators, const tarn_estimator *estimator, GError **error) {
    if (estimator->abi_version != TARN_ESTIMATOR_ABI)
        return tn_fail(error, TN_ERROR_UNSUPPORTED,
                       "estimator %s: expected ABI version %d, found %u; set .abi_version = "
                       "TARN_ESTIMATOR_ABI and rebuild it with this Tarn's headers",
                       estimator->name ? estimator->name : "", TARN_ESTIMATOR_ABI,
                       estimator->abi_version);
    const char *name = estimator->name;
    if (!name || !*name || strpbrk(name, ":,= "))
        return tn_fail(error, TN_ERROR_INPUT,
                       "an estimator needs a name without spaces, colons, commas or equals signs");
    if (tn_estimators_find(estimators, name))
        return tn_fail(error, TN_ERROR_INPUT, "there is already an estimator named %s", name);
    if (!estimator->estimate)
        return tn_fail(error, TN_ERROR_INPUT, "estimator %s has no estimate function", name);
    if (estimator->fallback && !tn_estimators_find(estimators, estimator->fallback))
        return tn_fail(error, TN_ERROR_INPUT, "estimator %s falls back on %s, which is unknown",
                       name, estimator->fallback);
    g_ptr_array_add(estimators->all, (void *)estimator);
    return true;
}
