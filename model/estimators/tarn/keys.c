/* model/estimators/tarn/keys.c: finds which columns refer to which. A wrong guess wastes some of
 * the budget but gives no wrong estimate, since bins are used only where a query joins on them. */
#include "model/estimators/tarn/build.h"

#include <string.h>

enum { PROBED_VALUES = 200, MIN_SHARED_LETTERS = 4, MIN_DISTINCT_WITHOUT_NAME = 50 };
/* The share of a column's values that its key must hold, and, if their names have nothing in
 * common, the share of the key's range that they must span. */
static const double MIN_CONTAINED = 0.95, MIN_SPANNED = 0.6;
/* Columns without a key are given one if this share of the values of one are in the other. */
static const double MIN_OVERLAP = 0.25;

static int compare_at(const tn_held_column *a, uint32_t a_rank, const tn_held_column *b,
                      uint32_t b_rank) {
    if (a->described->type == TARN_TEXT)
        return strcmp(a->values.texts[a_rank].bytes, b->values.texts[b_rank].bytes);
    int64_t left = a->values.integers[a_rank], right = b->values.integers[b_rank];
    return (left > right) - (left < right);
}

/* The rank in the key of one of the column's values, or the key's n_distinct. */
static uint32_t find_in_key(const tn_held_column *key, const tn_held_column *column,
                            uint32_t rank) {
    for (uint32_t low = 0, high = key->n_distinct; low < high;) {
        uint32_t middle = low + (high - low) / 2;
        int order = compare_at(key, middle, column, rank);
        if (order == 0)
            return middle;
        *(order < 0 ? &low : &high) = middle + (order < 0);
    }
    return key->n_distinct;
}

static bool can_be_joined(const tn_held_column *column) {
    const char *sql_type = column->described->sql_type;
    return column->described->type != TARN_REAL && column->n_distinct > 0 &&
           !g_str_has_prefix(sql_type, "DECIMAL") && strcmp(sql_type, "BOOLEAN") != 0;
}

static bool is_unique(const tn_held_column *column) {
    return can_be_joined(column) && column->table->scale == 1 &&
           column->n_distinct == column->table->n_rows;
}

/* The length of a last word that only says "key", in a name in lower case. */
static size_t key_word_length(const char *name) {
    static const char *const endings[] = {"id", "sk", "key", "number"};
    for (size_t i = 0; i < G_N_ELEMENTS(endings); i++) {
        if (g_str_has_suffix(name, endings[i]))
            return strlen(endings[i]);
    }
    return 0;
}

/* Lower case, without punctuation or such a word. */
static char *stem_of(const char *name) {
    char *stem = g_ascii_strdown(name, -1), *end = stem;
    for (const char *at = stem; *at; at++) {
        if (g_ascii_isalnum(*at) || *at & 0x80)
            *end++ = *at;
    }
    *end = '\0';
    *(end - key_word_length(stem)) = '\0';
    return stem;
}

static size_t shared_letters(const char *name, const char *other_name) {
    g_autofree char *a = stem_of(name), *b = stem_of(other_name);
    size_t longest = 0;
    for (const char *from = a; *from; from++) {
        for (const char *other = b; *other; other++) {
            size_t length = 0;
            while (from[length] && from[length] == other[length])
                length++;
            longest = MAX(longest, length);
        }
    }
    return longest;
}

/* As day_id is after day or days, however short the word. */
static bool is_named_after(const char *column_name, const char *table_name) {
    g_autofree char *stem = stem_of(column_name), *plural = g_strconcat(stem, "s", NULL);
    return g_ascii_strcasecmp(table_name, stem) == 0 || g_ascii_strcasecmp(table_name, plural) == 0;
}

static bool is_declared(const tn_held_column *column, const tn_held_column *key) {
    const tarn_table *table = column->table->described, *parent = key->table->described;
    for (size_t i = 0; i < table->n_keys; i++) {
        const tarn_key *declared = &table->keys[i];
        if (declared->references == parent && declared->n_columns == 1 &&
            &table->columns[declared->columns[0]] == column->described &&
            &parent->columns[declared->referenced_columns[0]] == key->described)
            return true;
    }
    return false;
}

typedef struct {
    double share;         /* of the column's values that the other holds */
    uint32_t first, last; /* the ranks of those in the other */
} overlap;

static overlap probe(const tn_held_column *column, const tn_held_column *other) {
    uint32_t n_probed = MIN(PROBED_VALUES, column->n_distinct), n_found = 0;
    overlap found = {.first = other->n_distinct};
    for (uint32_t i = 0; i < n_probed; i++) {
        uint64_t rank = (uint64_t)i * (column->n_distinct - 1) / MAX(1, n_probed - 1);
        uint32_t at = find_in_key(other, column, (uint32_t)rank);
        if (at < other->n_distinct) {
            n_found++;
            found.first = MIN(found.first, at);
            found.last = at;
        }
    }
    found.share = (double)n_found / n_probed;
    return found;
}

/* Above 0 if the column may refer to the key, and the higher the likelier. A declaration counts
 * most, then the names, then how few of the key's values the column leaves out. */
static double evidence(const tn_held_column *column, const tn_held_column *key) {
    if (column->described->type != key->described->type)
        return 0;
    if (is_declared(column, key))
        return G_MAXDOUBLE;
    overlap found = probe(column, key);
    if (found.share < MIN_CONTAINED)
        return 0;
    const char *name = column->described->name;
    size_t with_table = shared_letters(name, key->table->described->name);
    size_t with_key = shared_letters(name, key->described->name);
    size_t letters = MAX(with_table, with_key);
    if (is_named_after(name, key->table->described->name))
        letters = MAX(letters, MIN_SHARED_LETTERS);
    double tightness = (double)column->n_distinct / (key->n_distinct + 1.0) / 2;
    if (column->table != key->table && g_ascii_strcasecmp(name, key->described->name) == 0 &&
        !is_unique(column))
        letters = MAX(letters + 1, MIN_SHARED_LETTERS);
    /* Dense row numbers hold one another, and a table's columns often share a prefix. */
    bool needs_name = is_unique(column), may_use_name = column->table != key->table;
    if (may_use_name && letters >= MIN_SHARED_LETTERS)
        return (double)letters + tightness;
    bool spans = found.last - found.first + 1 >= MIN_SPANNED * key->n_distinct;
    return !needs_name && spans &&
                   column->n_distinct >= MIN(MIN_DISTINCT_WITHOUT_NAME, key->n_distinct)
               ? tightness
               : 0;
}

static void add_member(tn_arena *arena, tn_held_column *key, tn_held_column *column) {
    column->key = key;
    column->key_ranks = TN_NEW_ARRAY(arena, uint32_t, column->n_distinct + 1);
    for (uint32_t rank = 0; rank < column->n_distinct; rank++)
        column->key_ranks[rank] = column == key ? rank : find_in_key(key, column, rank);
    column->key_ranks[column->n_distinct] = key->n_distinct;
    TN_PUSH(arena, &key->members, column);
}

static void add_key(tn_build *build, tn_held_column *key) {
    add_member(build->scratch, key, key);
    TN_PUSH(build->scratch, &build->keys, key);
}

/* A key that something refers to stays a key, so domains never nest. */
static void link_column(tn_build *build, tn_held_column *column) {
    tn_held_column *best = NULL;
    double best_evidence = 0;
    for (size_t i = 0; i < build->columns.n && !column->key; i++) {
        tn_held_column *key = build->columns.items[i];
        if (key == column || !is_unique(key) || (key->key && key->key != key))
            continue;
        double found = evidence(column, key);
        if (found > best_evidence) {
            best = key;
            best_evidence = found;
        }
    }
    if (best && !best->key)
        add_key(build, best);
    if (best)
        add_member(build->scratch, best, column);
}

/* Unique columns go last, when it is known which of them are referred to. */
void tn_build_find_keys(tn_build *build) {
    for (int unique = 0; unique <= 1; unique++) {
        for (size_t i = 0; i < build->columns.n; i++) {
            tn_held_column *column = build->columns.items[i];
            if (can_be_joined(column) && is_unique(column) == unique)
                link_column(build, column);
        }
    }
}

static bool is_named_like_a_key(const tn_held_column *column) {
    g_autofree char *name = g_ascii_strdown(column->described->name, -1);
    return key_word_length(name) > 0;
}

/* Cells alone serve a column of few values. */
static bool may_lack_its_key(const tn_held_column *column) {
    return !column->key && can_be_joined(column) && column->table->scale == 1 &&
           column->n_distinct >= MIN_DISTINCT_WITHOUT_NAME &&
           (column->described->type == TARN_TEXT || is_named_like_a_key(column));
}

static bool may_be_joined(const tn_held_column *a, const tn_held_column *b) {
    bool may_be_in_one_table = is_named_like_a_key(a) && is_named_like_a_key(b);
    return a->described->type == b->described->type &&
           (a->table != b->table || may_be_in_one_table) &&
           (shared_letters(a->described->name, b->described->name) >= MIN_SHARED_LETTERS ||
            shared_letters(a->described->name, b->table->described->name) >= MIN_SHARED_LETTERS ||
            g_ascii_strcasecmp(a->described->name, b->described->name) == 0) &&
           MAX(probe(a, b).share, probe(b, a).share) >= MIN_OVERLAP;
}

/* Gives the key those of the column's values that it lacks. */
static void add_values(tn_arena *arena, tn_held_column *key, const tn_held_column *column) {
    bool is_text = key->described->type == TARN_TEXT;
    size_t width = is_text ? sizeof(tarn_text) : sizeof(int64_t);
    char *values = tn_arena_alloc(arena, (size_t)key->n_distinct + column->n_distinct, width);
    uint32_t n = 0;
    for (uint32_t i = 0, j = 0; i < key->n_distinct || j < column->n_distinct;) {
        int order = i == key->n_distinct      ? 1
                    : j == column->n_distinct ? -1
                                              : compare_at(key, i, column, j);
        const char *from = (const char *)(order <= 0 ? key : column)->values.integers;
        memcpy(values + width * n++, from + width * (order <= 0 ? i : j), width);
        i += order <= 0;
        j += order >= 0;
    }
    key->values.integers = (const int64_t *)values;
    key->n_distinct = n;
}

/* The one column of a table that holds all the members' values. */
static void make_up_key(tn_build *build, tn_held_column *const *members, size_t n_members) {
    tn_arena *arena = build->scratch;
    tn_held_column *key = TN_NEW(arena, tn_held_column);
    *key = (tn_held_column){TN_NEW(arena, tn_held_table), members[0]->described,
                            .kept = TN_KEEP(build->synopsis, tn_column_synopsis, 1)};
    for (size_t i = 0; i < n_members; i++)
        add_values(arena, key, members[i]);
    *key->table = (tn_held_table){.kept = TN_NEW(arena, tn_table_synopsis), .scale = 1};
    key->table->kept->rows = key->n_distinct;
    key->counts = TN_NEW_ARRAY(arena, uint32_t, key->n_distinct + 1);
    for (uint32_t rank = 0; rank < key->n_distinct; rank++)
        key->counts[rank] = 1;
    add_key(build, key);
    for (size_t i = 0; i < n_members; i++)
        add_member(arena, key, members[i]);
}

/* For columns whose key is in no table that the workload names, or lacks many of their values. */
void tn_build_make_up_keys(tn_build *build) {
    for (size_t i = 0; i < build->columns.n; i++) {
        tn_held_column *column = build->columns.items[i];
        if (!may_lack_its_key(column) || is_unique(column))
            continue;
        TN_LIST(tn_held_column *) members = {0};
        for (size_t j = 0; j < build->columns.n; j++) {
            tn_held_column *other = build->columns.items[j];
            if (other == column || (may_lack_its_key(other) && may_be_joined(column, other)))
                TN_PUSH(build->scratch, &members, other);
        }
        if (members.n > 1 || is_named_like_a_key(column))
            make_up_key(build, members.items, members.n);
    }
}
