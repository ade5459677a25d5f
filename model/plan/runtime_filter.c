#include "model/plan/runtime_filter.h"

const tn_runtime_filter *tn_node_find_runtime_filter(const tn_node *below, const tn_node *join,
                                                     size_t key) {
    for (size_t i = 0; below->kind == TN_NODE_SCAN && i < below->scan.runtime_filters.n; i++) {
        const tn_runtime_filter *filter = &below->scan.runtime_filters.items[i];
        if (filter->join == join && filter->key == key)
            return filter;
    }
    const tn_runtime_filter *found = NULL;
    for (size_t i = 0; i < below->children.n && !found; i++)
        found = tn_node_find_runtime_filter(below->children.items[i], join, key);
    return found;
}

bool tn_runtime_filter_is_local(const tn_plan *plan, const tn_runtime_filter *filter,
                                uint32_t n_workers) {
    const tn_node *build = filter->join->children.items[1];
    return n_workers == 1 || (tn_node_is_broadcast(build) && build->limit == TN_NO_LIMIT &&
                              !plan->fragments.items[build->fragment].is_single);
}

bool tn_keys_are_dense(uint64_t distance, size_t n_keys) {
    const uint64_t cached_bits = 1 << 23, bits_per_key = 128;
    return distance < MAX(cached_bits, bits_per_key * n_keys) && distance < UINT32_MAX;
}

size_t tn_runtime_filter_bloom_words(size_t n_keys) {
    const size_t keys_per_word = 6;
    return (size_t)1 << g_bit_storage(n_keys / keys_per_word);
}
