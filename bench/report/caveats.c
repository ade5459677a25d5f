#include "bench/report/caveats.h"

#include "bench/report/prose.h"
#include "model/costs.h"

enum { MAX_WARNINGS = 20 };

static void say_caveats(tn_prose *w, const tn_record *record) {
    if (g_strcmp0(record->backend, tn_backend_name(TN_BACKEND_LOCAL)) == 0)
        tn_say(w,
               "Measured runs are paced: their workers share this machine, and the process itself "
               "holds them to the scenario's rates. They check placements and work, and prove "
               "nothing about the simulator's accuracy on real hardware.");
    if (g_strcmp0(record->work, "estimates") == 0)
        tn_say(w, "The simulator took the plans' work from estimates, not from data, so times "
                  "under different estimators do not compare.");
    if (g_strcmp0(record->costs, tn_builtin_costs.name) == 0)
        tn_say(w, "Operators are simulated with the built-in costs, which are not fitted to this "
                  "machine.");
    else if (record->costs)
        tn_say(w, "Operators are simulated with the profile %s.", record->costs);
}

static void say_each(tn_prose *w, const char *const *texts, size_t n) {
    for (size_t i = 0; i < n && w->sentences.n < MAX_WARNINGS; i++)
        tn_say(w, "%s", texts[i]);
}

tn_name_list tn_caveats_of(tn_arena *arena, const tn_study *study) {
    tn_prose w = {.arena = arena};
    tn_study_record_list runs = tn_study_records(study, arena);
    const tn_point *first = study->points.items;
    if (first->scenario->seeds.n == 1 && study->points.n * first->arms.n > 1)
        tn_say(&w, "With one seed the noise is unknown, so an order may be chance: give more "
                   "\"seeds\".");
    tn_name_list unlimited = {0}; /* of the run that leaves the most open, as points may differ */
    for (size_t i = 0; i < runs.n; i++) {
        const tn_record *record = runs.items[i].record;
        say_caveats(&w, record);
        if (record->unlimited.n > unlimited.n)
            unlimited = (tn_name_list){record->unlimited.items, .n = record->unlimited.n};
    }
    if (unlimited.n > 0)
        tn_say(&w, "The scenario sets no limit on %s.",
               tn_prose_list(arena, unlimited.items, unlimited.n));
    return w.sentences;
}

tn_name_list tn_caveats_warnings(tn_arena *arena, const tn_study *study) {
    tn_prose w = {.arena = arena};
    say_each(&w, study->warnings.items, study->warnings.n);
    tn_study_record_list runs = tn_study_records(study, arena);
    for (size_t i = 0; i < runs.n; i++)
        say_each(&w, runs.items[i].record->warnings.items, runs.items[i].record->warnings.n);
    if (w.sentences.n == MAX_WARNINGS)
        tn_say(&w, "any further warnings are in the runs' JSON");
    return w.sentences;
}
