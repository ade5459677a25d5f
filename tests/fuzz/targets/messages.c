/* The bytes that pass between workers and ranks, given straight to their decoders. */
#include "engine/netns/site.h"
#include "engine/ranks/stream.h"
#include "engine/runtime/key_filter.h"
#include "engine/runtime/wire_batch.h"
#include "tests/fuzz/targets/readers.h"

enum { MEMORY_BYTES = 64 << 20, CHUNK_BYTES = 2 * sizeof(tn_letter_head) };

static const tn_type TYPES[] = {{.kind = TN_TYPE_BIGINT},  {.kind = TN_TYPE_STRING},
                                {.kind = TN_TYPE_BOOLEAN}, {.kind = TN_TYPE_DOUBLE},
                                {.kind = TN_TYPE_INTEGER}, {TN_TYPE_DECIMAL, 30, 2}};

static GByteArray *read_body(const char *path, GError **error) {
    char *data;
    size_t bytes;
    return g_file_get_contents(path, &data, &bytes, error)
               ? g_byte_array_new_take((guint8 *)data, bytes)
               : NULL;
}

bool tn_fuzz_decode_plan(const GByteArray *body, GError **error) {
    g_autoptr(tn_plan) plan = tn_plan_new();
    tn_wire wire = tn_wire_reader(body, plan->arena);
    tn_wire_query(&wire, &(tn_host_list){0}, plan);
    if (!tn_wire_finish(&wire, "a plan", error))
        return false;
    g_autoptr(GByteArray) again = g_byte_array_new();
    wire = tn_wire_writer(again);
    tn_wire_query(&wire, &(tn_host_list){0}, plan);
    return true;
}

bool tn_fuzz_plan(G_GNUC_UNUSED const char *folder, const char *path, GError **error) {
    g_autoptr(GByteArray) body = read_body(path, error);
    return body && tn_fuzz_decode_plan(body, error);
}

bool tn_fuzz_rows(G_GNUC_UNUSED const char *folder, const char *path, GError **error) {
    g_autoptr(GByteArray) body = read_body(path, error);
    g_autoptr(tn_plan) plan = tn_plan_new();
    g_autoptr(tn_arena) arena = tn_arena_new();
    tn_slot_list slots = {0};
    for (size_t i = 0; i < G_N_ELEMENTS(TYPES); i++)
        TN_PUSH(plan->arena, &slots, tn_plan_add_slot(plan, (tn_slot_info){.type = TYPES[i]}));
    return body && tn_wire_read_batches(body, plan, slots, arena, tn_fuzz_sink, error);
}

/* As a sealed filter, or as two workers' keys, which are sealed first. Then it tests some keys. */
static bool use_filter(const GByteArray *body, tn_type type, bool is_sealed) {
    tn_budget budget = {.limit = MEMORY_BYTES};
    tn_account account = {.budget = &budget, .name = "a runtime filter"};
    g_autoptr(tn_key_filter) merged = tn_key_filter_new(type, &account);
    g_autoptr(tn_key_filter) filter = tn_key_filter_new(type, &account);
    g_autoptr(GByteArray) sealed = g_byte_array_new();
    for (int worker = 0; !is_sealed && worker < 2; worker++) {
        if (!tn_key_filter_add_keys(merged, body, NULL))
            return false;
    }
    if (!tn_key_filter_write_sealed(merged, sealed, NULL) ||
        !tn_key_filter_read_sealed(filter, is_sealed ? body : sealed, NULL))
        return false;
    g_autoptr(tn_arena) arena = tn_arena_new();
    tn_row kept[100];
    tn_vector keys = tn_vector_new(arena, type, G_N_ELEMENTS(kept));
    tn_scan_filter test = tn_key_filter_for_scan(filter, 1);
    if (test.select)
        test.select(test.context, &keys, G_N_ELEMENTS(kept), kept);
    return true;
}

bool tn_fuzz_filter(G_GNUC_UNUSED const char *folder, const char *path, GError **error) {
    g_autoptr(GByteArray) body = read_body(path, error);
    bool fits = false;
    for (size_t i = 0; body && i < 2 * G_N_ELEMENTS(TYPES); i++)
        fits |= use_filter(body, TYPES[i / 2], i % 2);
    return body && (fits || tn_fail(error, TN_ERROR_INPUT, "it is no filter of any type"));
}

static bool arrive(const GByteArray *stream, GError **error) {
    tn_arrival arrival = {0};
    bool ok = true;
    for (size_t at = 0; ok && at < stream->len; at += CHUNK_BYTES) {
        ok = tn_arrival_add(&arrival, stream->data + at, MIN(CHUNK_BYTES, stream->len - at), error);
        if (arrival.is_whole)
            tn_letter_clear(&arrival.letter);
    }
    tn_letter_clear(&arrival.letter);
    return ok;
}

static bool decode_launch(const tn_letter *letter, GError **error) {
    g_autoptr(tn_arena) arena = tn_arena_new();
    tn_wire wire = tn_wire_reader(letter->body, arena);
    if (letter->envelope.kind == TN_LETTER_LAUNCH)
        tn_wire_site(&wire, &(tn_site){0});
    else
        tn_wire_launch(&wire, &(tn_launch){0});
    return tn_wire_finish(&wire, "a launch", error);
}

/* The fuzzer cannot guess a checksum, so the bytes also go as an envelope and a body. */
bool tn_fuzz_letter(G_GNUC_UNUSED const char *folder, const char *path, GError **error) {
    g_autoptr(GByteArray) stream = read_body(path, error);
    if (!stream)
        return false;
    arrive(stream, NULL);
    tn_letter letter = {0};
    guint envelope_bytes = MIN(stream->len, sizeof letter.envelope);
    memcpy(&letter.envelope, stream->data, envelope_bytes);
    g_byte_array_remove_range(stream, 0, envelope_bytes);
    letter.body = stream->len > 0 ? stream : NULL;
    uint8_t head[sizeof(tn_letter_head)];
    tn_letter_write_head(&letter, head);
    g_autoptr(GByteArray) sealed = g_byte_array_append(g_byte_array_new(), head, sizeof head);
    return arrive(g_byte_array_append(sealed, stream->data, stream->len), error) &&
           (letter.envelope.kind > TN_LETTER_LAUNCHED || !letter.body ||
            decode_launch(&letter, error));
}
