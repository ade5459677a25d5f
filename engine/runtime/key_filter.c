#include "engine/runtime/key_filter.h"

#include "engine/operators/join.h"

typedef enum { TEST_NONE, TEST_BITMAP, TEST_BLOOM } test_kind;

typedef struct {
    uint64_t n_keys; /* that are not NULL */
    bool has_null;
    tn_value min, max; /* if there are keys */
} summary;

struct tn_key_filter {
    tn_type type;
    tn_account *account;
    tn_arena *arena;
    summary keys;
    uint64_t *codes; /* until sealed: each key, or its hash if it is not an integer */
    size_t capacity;
    test_kind test;
    tn_key_bitmap bits; /* a Bloom filter has a power of two of words */
};

tn_key_filter *tn_key_filter_new(tn_type type, tn_account *account) {
    tn_arena *arena = tn_arena_new();
    tn_key_filter *filter = TN_NEW(arena, tn_key_filter);
    *filter = (tn_key_filter){.type = type, .account = account, .arena = arena};
    return filter;
}

void tn_key_filter_free(tn_key_filter *filter) {
    if (!filter)
        return;
    tn_account_free(filter->account, filter->codes);
    tn_account_free(filter->account, filter->bits.words);
    tn_arena_free(filter->arena);
}

static size_t count_codes(const summary *keys) {
    return keys->n_keys <= TN_RUNTIME_FILTER_MAX_KEYS ? keys->n_keys : 0;
}

static bool add(tn_key_filter *filter, const summary *more, const void *codes, GError **error) {
    summary *keys = &filter->keys;
    size_t n_before = keys->n_keys;
    keys->has_null |= more->has_null;
    if (more->n_keys == 0)
        return true;
    if (n_before == 0 || tn_value_compare(&more->min, &keys->min) < 0)
        keys->min = tn_value_copy(filter->arena, more->min);
    if (n_before == 0 || tn_value_compare(&more->max, &keys->max) > 0)
        keys->max = tn_value_copy(filter->arena, more->max);
    keys->n_keys += more->n_keys;
    if (keys->n_keys > TN_RUNTIME_FILTER_MAX_KEYS)
        return true;
    if (keys->n_keys > filter->capacity) {
        filter->capacity = MIN(4 * keys->n_keys, TN_RUNTIME_FILTER_MAX_KEYS);
        uint64_t *grown = tn_account_alloc(filter->account, filter->capacity, sizeof *grown, error);
        if (!grown)
            return false;
        if (n_before > 0)
            memcpy(grown, filter->codes, n_before * sizeof *grown);
        tn_account_free(filter->account, filter->codes);
        filter->codes = grown;
    }
    memcpy(filter->codes + n_before, codes, more->n_keys * sizeof(uint64_t));
    return true;
}

static void write_codes(const tn_vector keys, size_t n_keys, uint64_t *restrict codes) {
    if (!tn_type_suits_bitmap(keys.type)) {
        tn_vector_hash(&keys, n_keys, false, codes);
    } else if (tn_type_storage(keys.type) == TN_STORAGE_I64) {
        memcpy(codes, keys.i64, n_keys * sizeof *codes);
    } else {
        for (size_t i = 0; i < n_keys; i++)
            codes[i] = (uint64_t)keys.i32[i];
    }
}

TN_SIMD static void bound_integers(summary *keys, tn_type type, const uint64_t *codes) {
    int64_t min = INT64_MAX, max = INT64_MIN;
    for (size_t i = 0; i < keys->n_keys; i++) {
        min = MIN(min, (int64_t)codes[i]);
        max = MAX(max, (int64_t)codes[i]);
    }
    keys->min = tn_value_integer(type, min);
    keys->max = tn_value_integer(type, max);
}

static void bound_values(summary *keys, const tn_vector *column, size_t n_rows) {
    keys->min.is_null = keys->max.is_null = true;
    for (size_t i = 0; i < n_rows; i++) {
        tn_value key = tn_vector_get(column, i);
        if (!key.is_null && (keys->min.is_null || tn_value_compare(&key, &keys->min) < 0))
            keys->min = key;
        if (!key.is_null && (keys->max.is_null || tn_value_compare(&key, &keys->max) > 0))
            keys->max = key;
    }
}

static bool add_batch(void *context, const tn_batch *batch, GError **error) {
    const tn_vector *column = &batch->columns[0];
    uint64_t codes[TN_BATCH_ROWS];
    write_codes(*column, batch->n_rows, codes);
    summary keys = {.n_keys = column->nulls ? 0 : batch->n_rows};
    for (size_t i = 0; column->nulls && i < batch->n_rows; i++) {
        codes[keys.n_keys] = codes[i];
        keys.n_keys += !column->nulls[i];
    }
    keys.has_null = keys.n_keys < batch->n_rows;
    if (tn_type_suits_bitmap(column->type))
        bound_integers(&keys, column->type, codes);
    else
        bound_values(&keys, column, batch->n_rows);
    return add(context, &keys, codes, error);
}

/* All of a key's bits lie in one word, so a test is one load.
 * Source: Lang et al., "Performance-Optimal Filtering", VLDB 2019. */
typedef struct {
    size_t word;
    uint64_t bits;
} bloom_place;

static inline bloom_place place_in_bloom(uint64_t code, size_t n_words) {
    uint64_t hash = code * UINT64_C(0x9e3779b97f4a7c15);
    hash = (hash ^ hash >> 32) * UINT64_C(0xd6e8feb86659fd93);
    return (bloom_place){hash >> 20 & (n_words - 1), UINT64_C(1) << (hash >> 58) |
                                                         UINT64_C(1) << (hash >> 52 & 63) |
                                                         UINT64_C(1) << (hash >> 46 & 63)};
}

static bool seal_bitmap(tn_key_filter *filter, int64_t min, int64_t max, GError **error) {
    filter->test = TEST_BITMAP;
    if (!tn_key_bitmap_open(&filter->bits, min, max, filter->account, error))
        return false;
    const tn_key_bitmap bits = filter->bits;
    for (size_t i = 0, n = filter->keys.n_keys; i < n; i++) {
        uint64_t bit = tn_key_bitmap_bit(&bits, (int64_t)filter->codes[i]);
        bits.words[bit / 64] |= UINT64_C(1) << bit % 64;
    }
    return true;
}

static bool seal_bloom(tn_key_filter *filter, GError **error) {
    filter->test = TEST_BLOOM;
    size_t n_words = tn_runtime_filter_bloom_words(filter->keys.n_keys);
    if (!tn_key_bitmap_open(&filter->bits, 1, (int64_t)(64 * n_words - 1), filter->account, error))
        return false;
    for (size_t i = 0, n = filter->keys.n_keys; i < n; i++) {
        bloom_place place = place_in_bloom(filter->codes[i], n_words);
        filter->bits.words[place.word] |= place.bits;
    }
    return true;
}

static bool seal(tn_key_filter *filter, GError **error) {
    size_t n_codes = count_codes(&filter->keys);
    int64_t min = (int64_t)filter->keys.min.integer, max = (int64_t)filter->keys.max.integer;
    bool is_dense =
        tn_type_suits_bitmap(filter->type) && tn_key_bitmap_is_compact(min, max, n_codes);
    bool ok = n_codes == 0 ||
              (is_dense ? seal_bitmap(filter, min, max, error) : seal_bloom(filter, error));
    tn_account_free(filter->account, g_steal_pointer(&filter->codes));
    return ok;
}

static bool copy_words(tn_key_filter *filter, const void *words, GError **error) {
    size_t n_words = tn_key_bitmap_words(&filter->bits);
    filter->bits.words = tn_account_alloc(filter->account, n_words, sizeof(uint64_t), error);
    return filter->bits.words && memcpy(filter->bits.words, words, n_words * sizeof(uint64_t));
}

static bool add_join(tn_key_filter *filter, const tn_operator *join, size_t key, GError **error) {
    return tn_join_send_keys(join, key, (tn_batch_sink){add_batch, filter}, error);
}

bool tn_key_filter_fill(tn_key_filter *filter, const tn_operator *join, size_t key,
                        GError **error) {
    const tn_key_bitmap *bitmap = tn_join_key_bitmap(join);
    if (!bitmap)
        return add_join(filter, join, key, error) && seal(filter, error);
    filter->keys =
        (summary){.n_keys = 1,
                  .min = tn_value_integer(filter->type, bitmap->min),
                  .max = tn_value_integer(filter->type, (tn_int128)bitmap->min + bitmap->span - 1)};
    filter->test = TEST_BITMAP;
    filter->bits = (tn_key_bitmap){.min = bitmap->min, .span = bitmap->span};
    return copy_words(filter, bitmap->words, error);
}

static void wire_bound(tn_wire *wire, tn_type type, tn_value *bound) {
    tn_wire_value(wire, bound);
    tn_wire_require(wire, !bound->is_null && tn_type_storage(bound->type) == tn_type_storage(type));
}

static void wire_summary(tn_wire *wire, tn_type type, summary *keys) {
    TN_WIRE(wire, keys->n_keys);
    tn_wire_flag(wire, &keys->has_null);
    if (keys->n_keys == 0)
        return;
    wire_bound(wire, type, &keys->min);
    wire_bound(wire, type, &keys->max);
}

bool tn_key_filter_write_keys(tn_key_filter *filter, const tn_operator *join, size_t key,
                              GByteArray *out, GError **error) {
    if (!add_join(filter, join, key, error))
        return false;
    tn_wire wire = tn_wire_writer(out);
    wire_summary(&wire, filter->type, &filter->keys);
    tn_wire_bytes(&wire, filter->codes, count_codes(&filter->keys) * sizeof(uint64_t));
    return true;
}

bool tn_key_filter_add_keys(tn_key_filter *filter, const GByteArray *in, GError **error) {
    tn_wire wire = tn_wire_reader(in, filter->arena);
    summary keys = {0};
    wire_summary(&wire, filter->type, &keys);
    tn_wire_require(&wire, keys.n_keys <= UINT64_MAX - filter->keys.n_keys);
    const void *codes = tn_wire_take(&wire, count_codes(&keys), sizeof(uint64_t));
    return tn_wire_finish(&wire, "a join's keys", error) && add(filter, &keys, codes, error);
}

static void wire_shape(tn_wire *wire, tn_key_filter *filter) {
    wire_summary(wire, filter->type, &filter->keys);
    TN_WIRE_BELOW(wire, filter->test, TEST_BLOOM + 1);
    tn_wire_require(wire, filter->test != TEST_BITMAP || tn_type_suits_bitmap(filter->type));
    TN_WIRE(wire, filter->bits.min);
    TN_WIRE(wire, filter->bits.span);
}

bool tn_key_filter_write_sealed(tn_key_filter *filter, GByteArray *out, GError **error) {
    if (!seal(filter, error))
        return false;
    tn_wire wire = tn_wire_writer(out);
    wire_shape(&wire, filter);
    if (filter->test != TEST_NONE)
        tn_wire_bytes(&wire, filter->bits.words,
                      tn_key_bitmap_words(&filter->bits) * sizeof(uint64_t));
    return true;
}

bool tn_key_filter_read_sealed(tn_key_filter *filter, const GByteArray *in, GError **error) {
    tn_wire wire = tn_wire_reader(in, filter->arena);
    wire_shape(&wire, filter);
    size_t n_words = filter->test == TEST_NONE ? 0 : tn_key_bitmap_words(&filter->bits);
    const void *words = tn_wire_take(&wire, n_words, sizeof(uint64_t));
    return tn_wire_finish(&wire, "a runtime filter", error) &&
           (n_words == 0 || copy_words(filter, words, error));
}

TN_SIMD static size_t select_by_bloom(const tn_key_bitmap bloom, const tn_vector *keys,
                                      size_t n_keys, tn_row *restrict kept) {
    uint64_t codes[TN_BATCH_ROWS];
    write_codes(*keys, n_keys, codes);
    size_t n_kept = 0, n_words = tn_key_bitmap_words(&bloom);
    for (size_t i = 0; i < n_keys; i++) {
        bloom_place place = place_in_bloom(codes[i], n_words);
        kept[n_kept] = (tn_row)i;
        n_kept += (bloom.words[place.word] & place.bits) == place.bits;
    }
    return n_kept;
}

static size_t select_keys(void *context, const tn_vector *keys, size_t n_keys, tn_row *kept) {
    const tn_key_filter *filter = context;
    size_t n_found = filter->test == TEST_BITMAP
                         ? tn_key_bitmap_select(&filter->bits, keys, n_keys, kept)
                         : select_by_bloom(filter->bits, keys, n_keys, kept);
    if (!keys->nulls)
        return n_found;
    size_t n_kept = 0;
    for (size_t i = 0; i < n_found; i++) {
        kept[n_kept] = kept[i];
        n_kept += !keys->nulls[kept[i]];
    }
    return n_kept;
}

/* Bounds on doubles would have to agree with each file's way with NaN and negative zero. */
tn_scan_filter tn_key_filter_for_scan(const tn_key_filter *filter, tn_slot slot) {
    const summary *keys = &filter->keys;
    bool has_bounds = keys->n_keys > 0 && tn_type_storage(filter->type) != TN_STORAGE_F64;
    return (tn_scan_filter){.slot = slot,
                            .has_min = has_bounds,
                            .has_max = has_bounds,
                            .min = keys->min,
                            .max = keys->max,
                            .keeps_nulls = keys->has_null,
                            .keeps_no_row = keys->n_keys == 0 && !keys->has_null,
                            .select =
                                filter->test != TEST_NONE && !keys->has_null ? select_keys : NULL,
                            .context = (void *)filter};
}
