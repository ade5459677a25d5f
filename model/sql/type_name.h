/* model/sql/type_name.h: the names that PostgreSQL, Hive and StarRocks give to types. */
#pragma once
#include "model/sql/reader.h"

/* A name and the numbers in parentheses after it, as in decimal(15, 2). */
typedef struct {
    const char *name;
    int64_t modifiers[2];
    size_t n_modifiers;
} tn_type_spelling;

bool tn_type_from_spelling(const tn_type_spelling *spelling, tn_type *type, GError **error);
/* Reads a name with its modifiers, such as "decimal(15, 2)". */
bool tn_type_read(tn_reader *in, tn_type *type);
