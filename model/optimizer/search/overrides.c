/* Row counts that the user sets for sub-plans, by their aliases. */
#include "model/optimizer/search/join_graph.h"

static tn_input_set input_named(const tn_join_block *block, const char *alias) {
    for (size_t i = 0; i < tn_join_block_inputs(block).n; i++) {
        if (g_ascii_strcasecmp(tn_join_block_alias(block, i), alias) == 0)
            return tn_bitset_of(i);
    }
    return 0;
}

/* An input that is not a scan has an alias in brackets, which may hold spaces. */
static size_t alias_length(const char *text) {
    size_t length = 0;
    for (int depth = 0; text[length] && (depth > 0 || !strchr(", ", text[length])); length++)
        depth += (text[length] == '(') - (text[length] == ')');
    return length;
}

/* Empty unless the block has every alias. */
static tn_input_set inputs_named(const tn_join_block *block, const char *aliases) {
    tn_input_set set = 0;
    while (*(aliases += strspn(aliases, ", "))) {
        g_autofree char *name = g_strndup(aliases, alias_length(aliases));
        if (!input_named(block, name))
            return 0;
        set |= input_named(block, name);
        aliases += strlen(name);
    }
    return set;
}

void tn_search_override_rows(const tn_search *search, tn_join_block *block) {
    const tn_optimizer_options *options = &search->optimizer->options;
    for (size_t i = 0; search->used_overrides && i < options->row_overrides.n; i++) {
        tn_input_set set = inputs_named(block, options->row_overrides.items[i].aliases);
        if (set) {
            tn_join_block_set_rows(block, set, options->row_overrides.items[i].rows);
            search->used_overrides[i] = true;
        }
    }
}
