/* Sums and differences of dates, times and intervals, and dates made from numbers. */
#include "vector/calendar.h"
#include "vector/function.h"

#include <math.h>

static tn_interval interval_at(const tn_call *call, size_t arg, size_t row) {
    return tn_interval_unpack(tn_call_wide(call, arg, row));
}

static void set_interval(tn_call *call, size_t row, tn_int128 months, tn_int128 micros) {
    tn_interval interval;
    if (tn_interval_make(months, micros, &interval))
        call->out.vector.i128[row] = tn_interval_pack(interval);
    else
        tn_call_fail_overflow(call, row);
}

static void set_moved(tn_call *call, size_t row, int64_t timestamp, tn_int128 months,
                      tn_int128 micros) {
    tn_interval interval;
    if (!tn_interval_make(months, micros, &interval) ||
        !tn_interval_add_to(interval, timestamp, &call->out.vector.i64[row]))
        tn_call_fail_overflow(call, row);
}

/* In these, the variant is 1 to add and -1 to subtract. */

static void move_date(tn_call *call, size_t row) {
    const tn_int128 days =
        tn_call_wide(call, 0, row) + tn_call_variant(call) * tn_call_wide(call, 1, row);
    call->out.vector.i32[row] = (int32_t)days;
    if (days < TN_FIRST_DAY || days > TN_LAST_DAY)
        tn_call_fail_overflow(call, row);
}

static void move_timestamp(tn_call *call, size_t row) {
    const tn_interval by = interval_at(call, 1, row);
    const tn_int128 sign = tn_call_variant(call);
    set_moved(call, row, tn_call_integer(call, 0, row), sign * by.months, sign * by.micros);
}

static void move_time(tn_call *call, size_t row) {
    const int64_t by =
        tn_call_variant(call) * tn_calendar_time_of(interval_at(call, 1, row).micros);
    call->out.vector.i64[row] =
        tn_calendar_time_of(tn_calendar_time_of(tn_call_integer(call, 0, row)) + by);
}

static void add_intervals(tn_call *call, size_t row) {
    const tn_interval a = call->n_args > 1 ? interval_at(call, 0, row) : (tn_interval){0};
    const tn_interval b = interval_at(call, call->n_args - 1, row);
    const tn_int128 sign = tn_call_variant(call);
    set_interval(call, row, a.months + sign * b.months, a.micros + sign * b.micros);
}

static void scale_interval(tn_call *call, size_t row) {
    const long double factor = tn_call_real(call, 1, row);
    tn_interval scaled;
    if (tn_call_variant(call) < 0 && factor == 0)
        tn_call_fail(call, row, "division by zero");
    else if (tn_interval_scale(interval_at(call, 0, row),
                               tn_call_variant(call) < 0 ? 1 / factor : factor, &scaled))
        call->out.vector.i128[row] = tn_interval_pack(scaled);
    else
        tn_call_fail_overflow(call, row);
}

static void add_time_to_date(tn_call *call, size_t row) {
    set_moved(call, row, 0, 0,
              tn_call_wide(call, 0, row) * TN_MICROS_PER_DAY + tn_call_wide(call, 1, row));
}

static void subtract_dates(tn_call *call, size_t row) {
    tn_call_set_exact(call, row, tn_call_wide(call, 0, row) - tn_call_wide(call, 1, row));
}

static void subtract_times(tn_call *call, size_t row) {
    set_interval(call, row, 0, tn_call_wide(call, 0, row) - tn_call_wide(call, 1, row));
}

static void subtract_days_of(tn_call *call, size_t row) {
    call->out.vector.i32[row] = tn_calendar_day_of(tn_call_integer(call, 0, row)) -
                                tn_calendar_day_of(tn_call_integer(call, 1, row));
}

/* Whole months from the earlier time to the later, and what is left. As in PostgreSQL's age(),
 * a borrowed month has the length of the earlier time's month. */
static tn_interval elapsed(int64_t later, int64_t earlier) {
    if (later < earlier) {
        const tn_interval back = elapsed(MAX(later, earlier), MIN(later, earlier));
        return (tn_interval){-back.months, -back.micros};
    }
    const tn_civil_date to = tn_calendar_from_days(tn_calendar_day_of(later));
    const tn_civil_date from = tn_calendar_from_days(tn_calendar_day_of(earlier));
    tn_interval span = {(to.year - from.year) * TN_MONTHS_PER_YEAR + to.month - from.month,
                        (to.day - from.day) * TN_MICROS_PER_DAY + tn_calendar_time_of(later) -
                            tn_calendar_time_of(earlier)};
    if (span.micros < 0) {
        span.months--;
        span.micros += tn_calendar_days_in_month(from.year, from.month) * TN_MICROS_PER_DAY;
    }
    return span;
}

static void age(tn_call *call, size_t row) {
    call->out.vector.i128[row] =
        tn_interval_pack(elapsed(tn_call_integer(call, 0, row), tn_call_integer(call, 1, row)));
}

/* The unit that the first argument names. */
static bool read_unit(tn_call *call, size_t row, tn_interval *unit) {
    const tn_string *name = tn_call_string(call, 0, row);
    if (tn_interval_of_unit(tn_string_bytes(name), name->length, unit))
        return true;
    tn_call_fail(call, row,
                 tn_arena_printf(call->arena, "%s: expected a unit such as 'day', found '%.*s'",
                                 tn_expr_call_name(call->expr), (int)MIN(name->length, 40),
                                 tn_string_bytes(name)));
    return false;
}

static void add_units(tn_call *call, size_t row) {
    const tn_int128 count = tn_call_wide(call, 1, row);
    tn_interval unit;
    if (read_unit(call, row, &unit))
        set_moved(call, row, tn_call_integer(call, 2, row), count * unit.months,
                  count * unit.micros);
}

static void count_units(tn_call *call, size_t row) {
    const int64_t a = tn_call_integer(call, 1, row), b = tn_call_integer(call, 2, row);
    tn_interval unit;
    if (read_unit(call, row, &unit))
        tn_call_set_exact(call, row,
                          tn_call_variant(call) * (unit.months ? elapsed(a, b).months / unit.months
                                                               : ((tn_int128)a - b) / unit.micros));
}

/* Weeks start on Monday, and centuries and millennia in a year that ends in 1. */
static void truncate_to_unit(tn_call *call, size_t row) {
    const int64_t timestamp = tn_call_integer(call, 1, row);
    const int32_t days = tn_calendar_day_of(timestamp);
    tn_interval unit;
    if (!read_unit(call, row, &unit))
        return;
    int64_t excess = tn_calendar_time_of(timestamp), n_months = 0;
    if (unit.months) {
        const tn_civil_date date = tn_calendar_from_days(days);
        const int64_t first_year = unit.months >= 100 * TN_MONTHS_PER_YEAR;
        n_months = tn_calendar_floor_modulo(
            (date.year - first_year) * TN_MONTHS_PER_YEAR + date.month - 1, unit.months);
        excess += (date.day - 1) * TN_MICROS_PER_DAY;
    } else {
        excess = (excess + tn_calendar_weekday(days) * TN_MICROS_PER_DAY) % unit.micros;
    }
    set_moved(call, row, timestamp, 0, -excess);
    set_moved(call, row, call->out.vector.i64[row], -n_months, 0);
}

static void last_day(tn_call *call, size_t row) {
    const int32_t days = tn_calendar_day_of(tn_call_integer(call, 0, row));
    const tn_civil_date date = tn_calendar_from_days(days);
    call->out.vector.i32[row] = days - date.day + tn_calendar_days_in_month(date.year, date.month);
}

static bool read_date(tn_call *call, size_t row, int32_t *days) {
    if (tn_calendar_make_date(tn_call_integer(call, 0, row), tn_call_integer(call, 1, row),
                              tn_call_integer(call, 2, row), days))
        return true;
    tn_call_fail(call, row, "there is no such year, month and day");
    return false;
}

/* From the last three arguments. */
static int64_t read_time(tn_call *call, size_t row) {
    const int64_t hours = tn_call_integer(call, call->n_args - 3, row),
                  minutes = tn_call_integer(call, call->n_args - 2, row);
    const double seconds = tn_call_real(call, call->n_args - 1, row);
    if (hours >= 0 && hours < 24 && minutes >= 0 && minutes < 60 && seconds >= 0 && seconds < 60)
        return hours * TN_MICROS_PER_HOUR + minutes * TN_MICROS_PER_MINUTE +
               llround(seconds * TN_MICROS_PER_SECOND);
    tn_call_fail(call, row, "there is no such hour, minute and second");
    return 0;
}

static void make_date(tn_call *call, size_t row) {
    read_date(call, row, &call->out.vector.i32[row]);
}

static void make_time(tn_call *call, size_t row) {
    call->out.vector.i64[row] = read_time(call, row);
}

static void make_timestamp(tn_call *call, size_t row) {
    int32_t days;
    if (read_date(call, row, &days))
        call->out.vector.i64[row] = days * TN_MICROS_PER_DAY + read_time(call, row);
}

static void from_epoch(tn_call *call, size_t row) {
    tn_interval since;
    if (tn_interval_scale((tn_interval){.micros = TN_MICROS_PER_SECOND}, tn_call_real(call, 0, row),
                          &since))
        set_moved(call, row, 0, 0, since.micros);
    else
        tn_call_fail_overflow(call, row);
}

static const tn_expr *as_target(const tn_binding *binding, GError **error) {
    return tn_expr_call(binding->arena, binding->function->target, binding->args, error);
}

static const tn_expr *commuted(const tn_binding *binding, GError **error) {
    return tn_expr_call(binding->arena, binding->function->names[0],
                        TN_EXPRS(binding->args.items[1], binding->args.items[0]), error);
}

static const tn_expr *unit_name(const tn_binding *binding) {
    const char *unit = binding->function->target;
    return tn_expr_constant(binding->arena, tn_value_string(unit, strlen(unit)));
}

static const tn_expr *as_sum(const tn_binding *binding, GError **error) {
    return tn_expr_call(
        binding->arena, "timestampadd",
        TN_EXPRS(unit_name(binding), binding->args.items[1], binding->args.items[0]), error);
}

static const tn_expr *as_sum_of_negative(const tn_binding *binding, GError **error) {
    binding->args.items[1] =
        tn_expr_call(binding->arena, "-", TN_EXPRS(binding->args.items[1]), error);
    return as_sum(binding, error);
}

static const tn_expr *as_difference(const tn_binding *binding, GError **error) {
    return tn_expr_call(
        binding->arena, "date_diff",
        TN_EXPRS(unit_name(binding), binding->args.items[0], binding->args.items[1]), error);
}

static const tn_expr *as_interval(const tn_binding *binding, GError **error) {
    const char *name = binding->function->target;
    tn_interval unit;
    tn_interval_of_unit(name, strlen(name), &unit);
    const tn_expr *one = tn_expr_constant(
        binding->arena, tn_value_integer(TN_TYPE(INTERVAL), tn_interval_pack(unit)));
    return tn_expr_call(binding->arena, "*", TN_EXPRS(one, binding->args.items[0]), error);
}

static const tn_expr *as_cast(const tn_binding *binding, GError **error) {
    return tn_expr_cast(binding->arena, binding->args.items[0],
                        (tn_type){.kind = binding->function->result}, error);
}

/* The time at which the statement is bound, to the second, so that every worker has the same. */
static const tn_expr *as_clock(const tn_binding *binding, GError **error) {
    const int64_t micros = g_get_real_time() / G_USEC_PER_SEC * TN_MICROS_PER_SECOND;
    const tn_expr *now =
        tn_expr_constant(binding->arena, tn_value_integer(TN_TYPE(TIMESTAMP), micros));
    return tn_expr_cast(binding->arena, now, (tn_type){.kind = binding->function->result}, error);
}

#define BOTH_WAYS(left, right, kernel)                                                             \
    {{"+"}, {left, right}, left, .row = (kernel), .variant = 1}, {                                 \
        {"-"}, {left, right}, left, .row = (kernel), .variant = -1                                 \
    }
#define IN_UNITS(unit)                                                                             \
    {{"to_" unit "s"}, {TN_DOUBLE}, .rewrite = as_interval, .target = (unit)},                     \
        {{unit "s_add"}, {TN_TIMESTAMP, TN_BIGINT}, .rewrite = as_sum, .target = (unit)},          \
        {{unit "s_sub"},                                                                           \
         {TN_TIMESTAMP, TN_BIGINT},                                                                \
         .rewrite = as_sum_of_negative,                                                            \
         .target = (unit)},                                                                        \
    {                                                                                              \
        {unit "s_diff"}, {TN_TIMESTAMP, TN_TIMESTAMP}, .rewrite = as_difference, .target = (unit)  \
    }

static const tn_function functions[] = {
    {{"-"}, {TN_DATE, TN_DATE}, TN_INTEGER, .row = subtract_dates},
    {{"-"}, {TN_TIMESTAMP, TN_TIMESTAMP}, TN_INTERVAL, .row = subtract_times},
    {{"-"}, {TN_TIME, TN_TIME}, TN_INTERVAL, .row = subtract_times},
    BOTH_WAYS(TN_DATE, TN_BIGINT, move_date),
    BOTH_WAYS(TN_INTERVAL, TN_INTERVAL, add_intervals),
    BOTH_WAYS(TN_TIMESTAMP, TN_INTERVAL, move_timestamp),
    BOTH_WAYS(TN_TIME, TN_INTERVAL, move_time),
    {{"+"}, {TN_DATE, TN_TIME}, TN_TIMESTAMP, .row = add_time_to_date},
    {{"+"}, {TN_BIGINT, TN_DATE}, .rewrite = commuted},
    {{"+"}, {TN_INTERVAL, TN_TIMESTAMP}, .rewrite = commuted},
    {{"+"}, {TN_INTERVAL, TN_TIME}, .rewrite = commuted},
    {{"-"}, {TN_INTERVAL}, TN_INTERVAL, .row = add_intervals, .variant = -1},
    {{"*"}, {TN_INTERVAL, TN_DOUBLE}, TN_INTERVAL, .row = scale_interval, .variant = 1},
    {{"*"}, {TN_DOUBLE, TN_INTERVAL}, .rewrite = commuted},
    {{"/"}, {TN_INTERVAL, TN_DOUBLE}, TN_INTERVAL, .row = scale_interval, .variant = -1},

    {{"date_add", "adddate"}, {TN_DATE, TN_BIGINT}, .rewrite = as_target, .target = "+"},
    {{"date_add", "adddate"}, {TN_TIMESTAMP, TN_BIGINT}, .rewrite = as_sum, .target = "day"},
    {{"date_add", "adddate"}, {TN_TIMESTAMP, TN_INTERVAL}, .rewrite = as_target, .target = "+"},
    {{"date_sub", "subdate"}, {TN_DATE, TN_BIGINT}, .rewrite = as_target, .target = "-"},
    {{"date_sub", "subdate"},
     {TN_TIMESTAMP, TN_BIGINT},
     .rewrite = as_sum_of_negative,
     .target = "day"},
    {{"date_sub", "subdate"}, {TN_TIMESTAMP, TN_INTERVAL}, .rewrite = as_target, .target = "-"},
    {{"timestampadd", "date_add", "dateadd"},
     {TN_STRING, TN_BIGINT, TN_TIMESTAMP},
     TN_TIMESTAMP,
     .row = add_units},
    {{"add_months"}, {TN_TIMESTAMP, TN_BIGINT}, .rewrite = as_sum, .target = "month"},
    IN_UNITS("year"),
    IN_UNITS("quarter"),
    IN_UNITS("month"),
    IN_UNITS("week"),
    IN_UNITS("day"),
    IN_UNITS("hour"),
    IN_UNITS("minute"),
    IN_UNITS("second"),

    {{"datediff"}, {TN_DATE, TN_DATE}, .rewrite = as_target, .target = "-"},
    {{"datediff"}, {TN_TIMESTAMP, TN_TIMESTAMP}, TN_INTEGER, .row = subtract_days_of},
    {{"date_diff"},
     {TN_STRING, TN_TIMESTAMP, TN_TIMESTAMP},
     TN_BIGINT,
     .row = count_units,
     .variant = 1},
    {{"timestampdiff"},
     {TN_STRING, TN_TIMESTAMP, TN_TIMESTAMP},
     TN_BIGINT,
     .row = count_units,
     .variant = -1},
    {{"age"}, {TN_TIMESTAMP, TN_TIMESTAMP}, TN_INTERVAL, .row = age},
    {{"date_trunc"}, {TN_STRING, TN_TIMESTAMP}, TN_TIMESTAMP, .row = truncate_to_unit},
    {{"last_day"}, {TN_TIMESTAMP}, TN_DATE, .row = last_day},

    {{"make_date"}, {TN_BIGINT, TN_BIGINT, TN_BIGINT}, TN_DATE, .row = make_date},
    {{"make_time"}, {TN_BIGINT, TN_BIGINT, TN_DOUBLE}, TN_TIME, .row = make_time},
    {{"make_timestamp"},
     {TN_BIGINT, TN_BIGINT, TN_BIGINT, TN_BIGINT, TN_BIGINT, TN_DOUBLE},
     TN_TIMESTAMP,
     .row = make_timestamp},
    {{"to_timestamp", "from_unixtime"}, {TN_DOUBLE}, TN_TIMESTAMP, .row = from_epoch},
    {{"date", "to_date"}, {TN_ANY}, TN_DATE, .rewrite = as_cast},
    {{"now", "current_timestamp", "localtimestamp"}, .result = TN_TIMESTAMP, .rewrite = as_clock},
    {{"current_date", "curdate"}, .result = TN_DATE, .rewrite = as_clock},
    {{"current_time", "curtime", "localtime"}, .result = TN_TIME, .rewrite = as_clock},
};
TN_FUNCTION_FAMILY(date_arithmetic, functions);
