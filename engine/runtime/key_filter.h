/* engine/runtime/key_filter.h: a runtime filter, which is a summary of a join's build keys.
 *
 * It has their bounds, and an exact bitmap if they are dense integers or else a Bloom filter. The
 * sealed filter depends only on the keys, not on how workers shared them. */
#pragma once
#include "engine/lake/scanner.h"
#include "engine/operators/operator.h"
#include "engine/runtime/wire.h"

typedef struct tn_key_filter tn_key_filter;

tn_key_filter *tn_key_filter_new(tn_type type, tn_account *account);
void tn_key_filter_free(tn_key_filter *filter);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(tn_key_filter, tn_key_filter_free)

/* A local filter, sealed. */
bool tn_key_filter_fill(tn_key_filter *filter, const tn_operator *join, size_t key, GError **error);

/* Otherwise each worker writes its keys, and the driver adds them all, seals the filter and writes
 * it for each worker to read. */
bool tn_key_filter_write_keys(tn_key_filter *filter, const tn_operator *join, size_t key,
                              GByteArray *out, GError **error);
bool tn_key_filter_add_keys(tn_key_filter *filter, const GByteArray *in, GError **error);
bool tn_key_filter_write_sealed(tn_key_filter *filter, GByteArray *out, GError **error);
bool tn_key_filter_read_sealed(tn_key_filter *filter, const GByteArray *in, GError **error);

/* Borrows the sealed filter, which threads may share. */
tn_scan_filter tn_key_filter_for_scan(const tn_key_filter *filter, tn_slot slot);
