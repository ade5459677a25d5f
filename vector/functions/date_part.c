/* EXTRACT, which becomes a call of the function that gives that part. */
#include "vector/functions/date_part.h"

#include "vector/function.h"

static int64_t days_into_year(int32_t days) {
    return days - tn_calendar_to_days((tn_civil_date){tn_calendar_from_days(days).year, 1, 1});
}

/* An ISO week belongs to the year of its Thursday. */
static int32_t thursday_of(int32_t days) {
    const int64_t thursday = (int64_t)days - tn_calendar_weekday(days) + 3;
    return (int32_t)CLAMP(thursday, INT32_MIN, INT32_MAX);
}

static int64_t part_of_civil_date(tn_date_part part, tn_civil_date date) {
    switch (part) {
    case TN_PART_MILLENNIUM:
        return tn_calendar_floor_divide(date.year + 999, 1000);
    case TN_PART_CENTURY:
        return tn_calendar_floor_divide(date.year + 99, 100);
    case TN_PART_DECADE:
        return tn_calendar_floor_divide(date.year, 10);
    case TN_PART_YEAR:
        return date.year;
    case TN_PART_QUARTER:
        return (date.month + 2) / 3;
    default:
        return part == TN_PART_MONTH ? date.month : date.day;
    }
}

int64_t tn_date_part_of(tn_date_part part, int32_t days, int64_t micros) {
    switch (part) {
    case TN_PART_DAY_OF_YEAR:
        return days_into_year(days) + 1;
    case TN_PART_ISO_YEAR:
        return tn_calendar_from_days(thursday_of(days)).year;
    case TN_PART_ISO_WEEK:
        return days_into_year(thursday_of(days)) / TN_DAYS_PER_WEEK + 1;
    case TN_PART_SUNDAY_WEEK:
        return (days_into_year(days) + TN_DAYS_PER_WEEK -
                tn_date_part_of(TN_PART_SUNDAY_IS_0, days, 0)) /
               TN_DAYS_PER_WEEK;
    case TN_PART_SUNDAY_IS_0:
    case TN_PART_SUNDAY_IS_1:
        return (tn_calendar_weekday(days) + 1) % TN_DAYS_PER_WEEK + (part == TN_PART_SUNDAY_IS_1);
    case TN_PART_MONDAY_IS_0:
    case TN_PART_MONDAY_IS_1:
        return tn_calendar_weekday(days) + (part == TN_PART_MONDAY_IS_1);
    case TN_PART_HOUR:
        return micros / TN_MICROS_PER_HOUR;
    case TN_PART_MINUTE:
        return micros / TN_MICROS_PER_MINUTE % 60;
    case TN_PART_SECOND:
        return micros / TN_MICROS_PER_SECOND % 60;
    case TN_PART_MICROS_OF_MINUTE:
        return micros % TN_MICROS_PER_MINUTE;
    case TN_PART_EPOCH_SECONDS:
        return days * (TN_MICROS_PER_DAY / TN_MICROS_PER_SECOND) + micros / TN_MICROS_PER_SECOND;
    case TN_PART_EPOCH_MICROS:
        return (int64_t)((uint64_t)days * TN_MICROS_PER_DAY + (uint64_t)micros);
    default:
        return part_of_civil_date(part, tn_calendar_from_days(days));
    }
}

static tn_date_part part_of(const tn_call *call) {
    return (tn_date_part)tn_call_variant(call);
}

/* A column's dates mostly span a few years, so looking their parts up beats working them out. */
enum { REMEMBERED_DAYS = 4096, MIN_ROWS_TO_REMEMBER = 64 };

typedef struct {
    int32_t days, part;
} known_date;

static bool parts_of_dates(tn_call *call) {
    const tn_date_part part = part_of(call);
    if (call->n_rows < MIN_ROWS_TO_REMEMBER)
        return false;
    known_date *known = call->state;
    if (!known) {
        call->state = known = g_new0(known_date, REMEMBERED_DAYS);
        call->free_state = g_free;
        known[0].part = (int32_t)tn_date_part_of(part, 0, 0);
    }
    for (size_t row = 0; row < call->n_rows; row++) {
        const int32_t days = call->args[0]->vector.i32[row];
        known_date *entry = &known[(uint32_t)days % REMEMBERED_DAYS];
        if (entry->days != days)
            *entry = (known_date){days, (int32_t)tn_date_part_of(part, days, 0)};
        call->out.vector.i32[row] = entry->part;
    }
    return true;
}

static void part_of_date(tn_call *call, size_t row) {
    tn_call_set_exact(call, row,
                      tn_date_part_of(part_of(call), (int32_t)tn_call_integer(call, 0, row), 0));
}

static void part_of_timestamp(tn_call *call, size_t row) {
    const int64_t micros = tn_call_integer(call, 0, row);
    tn_call_set_exact(
        call, row,
        tn_date_part_of(part_of(call), tn_calendar_day_of(micros), tn_calendar_time_of(micros)));
}

static void part_of_time(tn_call *call, size_t row) {
    tn_call_set_exact(call, row, tn_date_part_of(part_of(call), 0, tn_call_integer(call, 0, row)));
}

/* As in PostgreSQL, the length of an interval takes a year as 365.25 days. */
static void part_of_interval(tn_call *call, size_t row) {
    const tn_interval span = tn_interval_unpack(tn_call_wide(call, 0, row));
    const tn_int128 years = span.months / TN_MONTHS_PER_YEAR,
                    months = span.months % TN_MONTHS_PER_YEAR;
    const tn_int128 quarter_days = years * 1461 + months * TN_NOMINAL_DAYS_PER_MONTH * 4;
    const tn_date_part part = part_of(call);
    tn_call_set_exact(call, row,
                      part == TN_PART_YEAR    ? years
                      : part == TN_PART_MONTH ? months
                      : part == TN_PART_DAY   ? span.micros / TN_MICROS_PER_DAY
                      : part == TN_PART_EPOCH_MICROS
                          ? quarter_days * (TN_MICROS_PER_DAY / 4) + span.micros
                          : tn_date_part_of(part, 0, span.micros % TN_MICROS_PER_DAY));
}

static const struct {
    const char *field, *function;
    uint8_t scale; /* the function's result is this many places too far left */
} fields[] = {
    {"millennium", "millennium", 0},
    {"century", "century", 0},
    {"decade", "decade", 0},
    {"year", "year", 0},
    {"quarter", "quarter", 0},
    {"month", "month", 0},
    {"week", "weekofyear", 0},
    {"day", "day", 0},
    {"doy", "dayofyear", 0},
    {"dow", "dow", 0},
    {"isodow", "isodow", 0},
    {"isoyear", "isoyear", 0},
    {"hour", "hour", 0},
    {"minute", "minute", 0},
    {"second", "microseconds", 6},
    {"millisecond", "microseconds", 3},
    {"microsecond", "microseconds", 0},
    {"epoch", "epoch_us", 6},
};

static bool names_field(const tn_string *name, const char *field) {
    const char *bytes = tn_string_bytes(name);
    const size_t length = strlen(field);
    return (name->length == length ||
            (name->length == length + 1 && g_ascii_tolower(bytes[length]) == 's')) &&
           g_ascii_strncasecmp(bytes, field, length) == 0;
}

static const tn_expr *extract(const tn_binding *binding, GError **error) {
    tn_arena *arena = binding->arena;
    const tn_expr *name = binding->args.items[0];
    if (name->kind != TN_EXPR_CONSTANT || name->value.is_null)
        return tn_fail_null(error, TN_ERROR_UNSUPPORTED, "the field to extract must be a constant");
    for (size_t i = 0; i < G_N_ELEMENTS(fields); i++) {
        if (!names_field(&name->value.string, fields[i].field))
            continue;
        const tn_expr *part =
            tn_expr_call(arena, fields[i].function, TN_EXPRS(binding->args.items[1]), error);
        if (!part || fields[i].scale == 0)
            return part;
        const tn_value unit =
            tn_value_integer(tn_type_decimal(fields[i].scale, fields[i].scale), 1);
        return tn_expr_call(arena, "*", TN_EXPRS(part, tn_expr_constant(arena, unit)), error);
    }
    return tn_fail_null(
        error, TN_ERROR_INPUT, "expected a field such as year or hour, found '%.*s'",
        (int)MIN(name->value.string.length, 40), tn_string_bytes(&name->value.string));
}

#define OF_DATE(part, ...)                                                                         \
    {{__VA_ARGS__},           {TN_DATE},           TN_INTEGER,                                     \
     .batch = parts_of_dates, .row = part_of_date, .variant = TN_PART_##part},                     \
        OF(TN_TIMESTAMP, part_of_timestamp, TN_INTEGER, part, __VA_ARGS__)
#define OF_TIME(type, part, ...)                                                                   \
    OF(TN_TIMESTAMP, part_of_timestamp, type, part, __VA_ARGS__),                                  \
        OF(TN_TIME, part_of_time, type, part, __VA_ARGS__),                                        \
        OF(TN_INTERVAL, part_of_interval, type, part, __VA_ARGS__)
#define OF(kind, kernel, type, part, ...)                                                          \
    { {__VA_ARGS__}, {kind}, type, .row = (kernel), .variant = TN_PART_##part }

static const tn_function functions[] = {
    {{"extract", "date_part"}, {TN_STRING, TN_ANY}, .rewrite = extract},
    OF_DATE(MILLENNIUM, "millennium"),
    OF_DATE(CENTURY, "century"),
    OF_DATE(DECADE, "decade"),
    OF_DATE(YEAR, "year"),
    OF_DATE(QUARTER, "quarter"),
    OF_DATE(MONTH, "month"),
    OF_DATE(DAY, "day", "dayofmonth"),
    OF_DATE(DAY_OF_YEAR, "dayofyear"),
    OF_DATE(ISO_YEAR, "isoyear"),
    OF_DATE(ISO_WEEK, "weekofyear", "week_iso"),
    OF_DATE(SUNDAY_WEEK, "week"),
    OF_DATE(SUNDAY_IS_0, "dow"),
    OF_DATE(SUNDAY_IS_1, "dayofweek"),
    OF_DATE(MONDAY_IS_0, "weekday"),
    OF_DATE(MONDAY_IS_1, "isodow", "dayofweek_iso"),
    OF_TIME(TN_INTEGER, HOUR, "hour"),
    OF_TIME(TN_INTEGER, MINUTE, "minute"),
    OF_TIME(TN_INTEGER, SECOND, "second"),
    OF_TIME(TN_INTEGER, MICROS_OF_MINUTE, "microseconds"),
    OF_TIME(TN_BIGINT, EPOCH_MICROS, "epoch_us"),
    OF(TN_TIMESTAMP, part_of_timestamp, TN_BIGINT, EPOCH_SECONDS, "unix_timestamp"),
    OF(TN_INTERVAL, part_of_interval, TN_INTEGER, YEAR, "year"),
    OF(TN_INTERVAL, part_of_interval, TN_INTEGER, MONTH, "month"),
    OF(TN_INTERVAL, part_of_interval, TN_INTEGER, DAY, "day"),
};
TN_FUNCTION_FAMILY(date_part, functions);
