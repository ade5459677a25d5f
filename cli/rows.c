#include "cli/rows.h"

#include "cli/output.h"

#include <math.h>

enum { FLUSH_BYTES = 1 << 16 };

struct tn_row_printer {
    tn_format format;
    tn_text_table table; /* has cells only for text */
    GString *pending;    /* not yet written */
    GString *value;      /* the text of one value */
    size_t n_rows;
};

static void start_json(tn_row_printer *printer, const tn_plan *plan) {
    g_autoptr(cJSON) columns = cJSON_CreateArray();
    for (size_t i = 0; i < plan->result.n; i++) {
        tn_type type = tn_plan_slot_type(plan, plan->result.items[i].slot);
        cJSON *column = tn_json_push_object(columns);
        cJSON_AddStringToObject(column, "name", plan->result.items[i].name);
        cJSON_AddStringToObject(column, "type", tn_type_to_name(type).text);
    }
    g_string_append(printer->pending, "{\"columns\": ");
    tn_json_append(printer->pending, columns);
    g_string_append(printer->pending, ",\n \"rows\": [");
}

tn_row_printer *tn_row_printer_new(const tn_plan *plan, tn_format format) {
    tn_row_printer *printer = g_new(tn_row_printer, 1);
    *printer = (tn_row_printer){.format = format,
                                .table.arena = tn_arena_new(),
                                .pending = g_string_new(NULL),
                                .value = g_string_new(NULL)};
    for (size_t i = 0; i < plan->result.n; i++) {
        const tn_result_column *column = &plan->result.items[i];
        tn_table_add_column(&printer->table, column->name,
                            tn_type_is_number(tn_plan_slot_type(plan, column->slot)));
        if (format == TN_FORMAT_CSV) {
            tn_table_append_csv_field(printer->pending, column->name, strlen(column->name));
            g_string_append_c(printer->pending, i + 1 < plan->result.n ? ',' : '\n');
        }
    }
    if (format == TN_FORMAT_JSON)
        start_json(printer, plan);
    return printer;
}

void tn_row_printer_free(tn_row_printer *printer) {
    tn_arena_free(printer->table.arena);
    g_string_free(printer->pending, TRUE);
    g_string_free(printer->value, TRUE);
    g_free(printer);
}

/* The text may hold NULs. */
static void append_json_text(GString *out, const GString *text) {
    g_autoptr(GString) quoted = g_string_new(NULL);
    g_string_append_c(out, '"');
    for (const char *part = text->str; part <= text->str + text->len; part += strlen(part) + 1) {
        g_autofree char *valid = g_utf8_make_valid(part, -1);
        tn_json_append_text(g_string_truncate(quoted, 0), valid);
        g_string_append(out, part == text->str ? "" : "\\u0000");
        g_string_append_len(out, quoted->str + 1, (gssize)quoted->len - 2);
    }
    g_string_append_c(out, '"');
}

static void append_json_value(tn_row_printer *printer, const tn_value *value) {
    bool is_real = tn_type_storage(value->type) == TN_STORAGE_F64;
    bool is_bare = value->type.kind == TN_TYPE_BOOLEAN ||
                   (tn_type_is_number(value->type) && (!is_real || isfinite(value->real)));
    if (value->is_null)
        g_string_append(printer->pending, "null");
    else if (is_bare)
        g_string_append(printer->pending, printer->value->str);
    else
        append_json_text(printer->pending, printer->value);
}

static void add_value(tn_row_printer *printer, const tn_value *value, bool is_last) {
    GString *text = g_string_truncate(printer->value, 0);
    if (!value->is_null)
        tn_value_format(value, text);
    if (printer->format == TN_FORMAT_CSV) {
        if (!value->is_null)
            tn_table_append_csv_field(printer->pending, text->str, text->len);
        g_string_append_c(printer->pending, is_last ? '\n' : ',');
    } else if (printer->format == TN_FORMAT_JSON) {
        append_json_value(printer, value);
        g_string_append(printer->pending, is_last ? "]" : ", ");
    } else {
        g_autofree char *valid = g_utf8_make_valid(text->str, (gssize)text->len);
        tn_table_add_text(&printer->table, value->is_null ? "NULL" : valid);
    }
}

static bool flush(tn_row_printer *printer, GError **error) {
    bool ok = tn_output_as(printer->pending, printer->format, error);
    g_string_truncate(printer->pending, 0);
    return ok;
}

static bool accept_batch(void *context, const tn_batch *batch, GError **error) {
    tn_row_printer *printer = context;
    for (size_t row = 0; row < batch->n_rows; row++, printer->n_rows++) {
        if (printer->format == TN_FORMAT_JSON)
            g_string_append(printer->pending, printer->n_rows ? ",\n  [" : "\n  [");
        for (size_t column = 0; column < batch->n_columns; column++) {
            tn_value value = tn_vector_get(&batch->columns[column], row);
            add_value(printer, &value, column + 1 == batch->n_columns);
        }
    }
    return printer->pending->len < FLUSH_BYTES || flush(printer, error);
}

tn_batch_sink tn_row_printer_sink(tn_row_printer *printer) {
    return (tn_batch_sink){accept_batch, printer};
}

bool tn_row_printer_finish(tn_row_printer *printer, GError **error) {
    if (printer->format == TN_FORMAT_JSON) {
        g_string_append(printer->pending, "]}\n");
    } else if (printer->format == TN_FORMAT_TEXT) {
        tn_table_append_aligned(&printer->table, printer->pending);
        g_string_append_printf(printer->pending, "(%zu row%s)\n", printer->n_rows,
                               printer->n_rows == 1 ? "" : "s");
    }
    return flush(printer, error);
}
