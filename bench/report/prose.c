#include "bench/report/prose.h"

#include <math.h>

enum { MAX_LISTED = 12 };

void tn_say(tn_prose *prose, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *sentence = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    for (size_t i = 0; i < prose->sentences.n; i++) {
        if (strcmp(prose->sentences.items[i], sentence) == 0)
            return;
    }
    TN_PUSH(prose->arena, &prose->sentences, tn_arena_strdup(prose->arena, sentence));
}

const char *tn_prose_list(tn_arena *arena, const char *const *names, size_t n) {
    g_autoptr(GString) text = g_string_new(NULL);
    for (size_t i = 0; i < MIN(n, MAX_LISTED); i++)
        g_string_append_printf(text, "%s%s", i == 0 ? "" : i + 1 < n ? ", " : " and ", names[i]);
    if (n > MAX_LISTED)
        g_string_append_printf(text, " and %zu more", n - MAX_LISTED);
    return tn_arena_strdup(arena, text->str);
}

const char *tn_prose_gap(tn_arena *arena, tn_sample a, tn_sample b, tn_metric metric) {
    if (!tn_sample_is_behind(a, b, metric) && !tn_sample_is_behind(b, a, metric))
        return "within the noise of";
    tn_mean gap = tn_sample_difference(a, b, metric);
    double percent = 100 / tn_sample_mean(b, metric).mean;
    const char *margin =
        isnan(gap.margin) ? "" : tn_arena_printf(arena, " (±%.1f%%)", gap.margin * percent);
    return tn_arena_printf(arena, "%.1f%%%s %s", fabs(gap.mean) * percent, margin,
                           gap.mean < 0 ? "below" : "above");
}

const char *tn_prose_opening(tn_run_source source) {
    return source == TN_RUN_SIMULATED ? "In simulation" : "When measured";
}

void tn_say_winner(tn_prose *prose, const char *opening, const tn_sample *samples,
                   const char *const *labels, size_t n, tn_metric metric) {
    tn_arena *arena = prose->arena;
    tn_index_list ranking = tn_samples_rank(arena, samples, n, metric);
    if (ranking.n == 0)
        return;
    tn_sample best = samples[ranking.items[0]];
    tn_name_list leaders = {0}, gaps = {0};
    for (size_t i = 0; i < ranking.n; i++) {
        size_t at = ranking.items[i];
        if (!tn_sample_is_behind(samples[at], best, metric))
            TN_PUSH(arena, &leaders, labels[at]);
        else if (gaps.n == 0 || at == 0) /* the runner-up, and the baseline */
            TN_PUSH(arena, &gaps,
                    tn_arena_printf(arena, "%s that of %s",
                                    tn_prose_gap(arena, best, samples[at], metric), labels[at]));
    }
    const char *verdict = n == 1          ? "has"
                          : leaders.n > 1 ? "cannot be told apart. The best of them has"
                          : best.n == 1   ? "is ahead on the one seed that was run, with"
                                          : "wins, with";
    tn_say(prose, "%s, %s %s a %s of %s%s%s.", opening,
           tn_prose_list(arena, leaders.items, leaders.n), verdict, tn_metric_name(metric),
           tn_units_format(tn_sample_mean(best, metric).mean, TN_UNIT_SECONDS).text,
           gaps.n > 0 ? ": " : "", tn_prose_list(arena, gaps.items, gaps.n));
}
