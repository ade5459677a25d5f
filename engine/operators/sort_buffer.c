#include "engine/operators/sort_buffer.h"

static size_t width_of(const tn_vector *column) {
    return tn_type_bytes(column->type);
}

tn_vector tn_sort_buffer_slice(tn_vector vector, size_t first_row) {
    vector.data = (char *)vector.data + first_row * width_of(&vector);
    vector.nulls = vector.nulls ? vector.nulls + first_row : NULL;
    return vector;
}

tn_sort_buffer tn_sort_buffer_new(tn_account *account, const tn_vector *columns, size_t n_columns) {
    tn_sort_buffer buffer = {g_new0(tn_vector, n_columns), n_columns, .text.account = account};
    for (size_t i = 0; i < n_columns; i++)
        buffer.columns[i].type = columns[i].type;
    return buffer;
}

static void free_column(tn_account *account, tn_vector *column) {
    tn_account_free(account, g_steal_pointer(&column->data));
    tn_account_free(account, g_steal_pointer(&column->nulls));
}

void tn_sort_buffer_clear(tn_sort_buffer *buffer) {
    for (size_t i = 0; i < buffer->n_columns; i++)
        free_column(buffer->text.account, &buffer->columns[i]);
    g_free(buffer->columns);
    if (buffer->text.account)
        tn_pool_clear(&buffer->text);
    *buffer = (tn_sort_buffer){0};
}

/* Gives the column null flags if the source needs them, then copies to row `first_row` on. */
static bool copy_rows(tn_sort_buffer *buffer, tn_vector *column, size_t first_row,
                      const tn_vector *source, const tn_row *rows, size_t n_rows, GError **error) {
    if (n_rows == 0)
        return true;
    if (source->nulls && !column->nulls) {
        column->nulls = tn_account_alloc(buffer->text.account, buffer->capacity, 1, error);
        if (!column->nulls)
            return false;
    }
    const tn_vector space = tn_sort_buffer_slice(*column, first_row);
    if (rows) {
        tn_vector_gather(source, rows, n_rows, &space);
        return true;
    }
    g_assert(space.data && (space.nulls || !source->nulls));
    memcpy(space.data, source->data, n_rows * width_of(column));
    if (source->nulls)
        memcpy(space.nulls, source->nulls, n_rows);
    return true;
}

static bool check_row_count(size_t n_rows, GError **error) {
    return n_rows < UINT32_MAX ||
           tn_fail(error, TN_ERROR_LIMIT, "a sort or window holds under 2^32 rows on a worker");
}

bool tn_sort_buffer_reserve(tn_sort_buffer *buffer, size_t capacity, GError **error) {
    if (capacity <= buffer->capacity)
        return true;
    tn_account *account = buffer->text.account;
    buffer->capacity = capacity;
    for (size_t i = 0; i < buffer->n_columns; i++) {
        tn_vector *column = &buffer->columns[i], old = *column;
        *column = (tn_vector){old.type,
                              .data = tn_account_alloc(account, capacity, width_of(&old), error)};
        bool is_moved =
            column->data && copy_rows(buffer, column, 0, &old, NULL, buffer->n_rows, error);
        free_column(account, &old);
        if (!is_moved)
            return false;
    }
    return true;
}

static bool keep_text(tn_pool *pool, tn_vector column, size_t n_rows, GError **error) {
    for (size_t row = 0; row < n_rows; row++) {
        tn_string *string = &column.strings[row];
        if (column.nulls && column.nulls[row])
            *string = (tn_string){0};
        else if (string->length > TN_STRING_INLINE_BYTES &&
                 !tn_pool_keep_string(pool, string, error))
            return false;
    }
    return true;
}

bool tn_sort_buffer_append(tn_sort_buffer *buffer, const tn_vector *columns, const tn_row *rows,
                           size_t n_rows, GError **error) {
    const size_t first_row = buffer->n_rows, total = first_row + n_rows;
    if (n_rows == 0)
        return true;
    if (!check_row_count(total, error) ||
        (total > buffer->capacity &&
         !tn_sort_buffer_reserve(buffer, MAX(total, 2 * first_row), error)))
        return false;
    for (size_t i = 0; i < buffer->n_columns; i++) {
        tn_vector *column = &buffer->columns[i];
        if (!copy_rows(buffer, column, first_row, &columns[i], rows, n_rows, error))
            return false;
        if (tn_type_storage(column->type) == TN_STORAGE_STRING &&
            !keep_text(&buffer->text, tn_sort_buffer_slice(*column, first_row), n_rows, error))
            return false;
    }
    buffer->n_rows = total;
    return true;
}

bool tn_sort_buffer_concatenate(tn_sort_buffer *whole, tn_sort_buffer *parts, size_t n_parts,
                                size_t column, GError **error) {
    tn_account *account = whole->text.account;
    tn_vector *to = &whole->columns[column];
    if (!check_row_count(whole->n_rows, error))
        return false;
    size_t first_row = 0;
    for (tn_sort_buffer *part = parts; part < parts + n_parts; first_row += part++->n_rows) {
        if (part->n_rows == 0)
            continue;
        tn_vector *from = &part->columns[column];
        if (part->n_rows == whole->n_rows) {
            *to = *from;
            *from = (tn_vector){.type = to->type};
            break;
        }
        if (!to->data)
            to->data = tn_account_alloc(account, whole->capacity, width_of(to), error);
        if (!to->data || !copy_rows(whole, to, first_row, from, NULL, part->n_rows, error))
            return false;
        free_column(account, from);
    }
    return true;
}
