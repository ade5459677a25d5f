#include "engine/lake/scan/reader.h"

static void fill(tn_vector *out, const tn_value *value, size_t n_rows) {
    size_t width = tn_type_bytes(out->type);
    tn_vector_set(out, 0, value);
    for (size_t done = 1; done < n_rows; done *= 2)
        memcpy(out->u8 + done * width, out->u8, MIN(done, n_rows - done) * width);
    out->nulls = value->is_null ? memset(out->nulls, 1, n_rows) : NULL;
}

bool tn_window_read(const tn_window_view *window, size_t column, tn_selection rows, tn_vector *out,
                    GError **error) {
    const tn_file_column *wanted = &window->columns.items[column];
    if (!wanted->is_constant)
        return window->reader->read(window->reader, column, rows, out, error);
    fill(out, &wanted->constant, rows.n);
    return true;
}
