/* A set of a block's inputs as SQL, with tables under their own aliases as benchmarks write it. */
#include "model/estimators/sql/writer.h"

/* Those that PostgreSQL or Tarn's dialect would not take for a name. */
static const char reserved_words[] =
    " all analyse analyze and anti any array as asc asymmetric authorization binary both case"
    " cast check collate collation column concurrently constraint create cross current_catalog"
    " current_date current_role current_schema current_time current_timestamp current_user"
    " default deferrable desc distinct div do else end except false fetch for foreign freeze"
    " from full grant group having ilike in initially inner intersect interval into is isnull"
    " join lateral leading left like limit localtime localtimestamp natural not notnull null"
    " offset on only or order outer overlaps placing primary references regexp returning right"
    " select semi session_user similar some symmetric table tablesample then to trailing true"
    " union unique user using variadic verbose when where window with ";

static bool is_plain_name(const char *name) {
    enum { LONGEST_RESERVED = 20 };
    char word[LONGEST_RESERVED + sizeof "  "] = " ";
    size_t n = 0;
    for (; name[n]; n++) {
        if (!g_ascii_isalpha(name[n]) && name[n] != '_' && !(n > 0 && g_ascii_isdigit(name[n])))
            return false;
        if (n < LONGEST_RESERVED)
            word[n + 1] = g_ascii_tolower(name[n]);
    }
    word[MIN(n, LONGEST_RESERVED) + 1] = ' ';
    return n > 0 && !strstr(reserved_words, word);
}

void tn_writer_append_name(GString *out, const char *name) {
    if (is_plain_name(name)) {
        g_string_append(out, name);
        return;
    }
    g_string_append_c(out, '"');
    for (; *name; name++)
        g_string_append_len(out, *name == '"' ? "\"\"" : name, *name == '"' ? 2 : 1);
    g_string_append_c(out, '"');
}

tn_sql_writer tn_writer_new(const tn_estimation *estimation) {
    return (tn_sql_writer){estimation, g_string_new(NULL),
                           .ctes = g_array_new(false, false, sizeof(uint32_t))};
}

/* Defines the CTEs that a text read, each after those that it reads in turn. */
static void define_ctes(const tn_sql_writer *reader, bool *is_defined, GString *out) {
    for (size_t i = 0; i < reader->ctes->len; i++) {
        uint32_t id = g_array_index(reader->ctes, uint32_t, i);
        if (is_defined[id])
            continue;
        is_defined[id] = true;
        tn_sql_writer writer = tn_writer_new(reader->estimation);
        tn_writer_select(&writer, reader->estimation->cte_definitions.items[id]);
        define_ctes(&writer, is_defined, out);
        g_string_append_printf(out, "%s tarn_cte_%u AS (%s) ", out->len > 0 ? "," : "WITH", id,
                               writer.out->str);
        g_string_free(writer.out, true);
        g_array_unref(writer.ctes);
    }
}

const char *tn_writer_finish(tn_sql_writer *writer) {
    g_autofree bool *is_defined = g_new0(bool, writer->estimation->cte_definitions.n);
    g_autoptr(GString) text = g_string_new(NULL);
    define_ctes(writer, is_defined, text);
    g_string_append(text, writer->out->str);
    g_string_free(writer->out, true);
    g_array_unref(writer->ctes);
    return tn_arena_strdup(writer->estimation->plan->arena, text->str);
}

const char *tn_estimation_columns_sql(const tn_estimation *estimation, const tn_node *node,
                                      tn_expr_list columns) {
    tn_sql_writer writer = tn_writer_new(estimation);
    g_string_append(writer.out, columns.n > 0 ? "SELECT " : "SELECT 1");
    for (size_t i = 0; i < columns.n; i++) {
        g_string_append(writer.out, i > 0 ? ", CAST(" : "CAST(");
        tn_writer_expr(&writer, columns.items[i]);
        g_string_append_printf(writer.out, " AS %s)", tn_type_to_name(columns.items[i]->type).text);
    }
    g_string_append(writer.out, " FROM ");
    tn_writer_subquery(&writer, node);
    return tn_writer_finish(&writer);
}

static void append_column(const void *context, tn_slot slot, GString *out) {
    const tn_join_block *block = context;
    for (size_t i = 0; i < block->inputs.n; i++) {
        const tn_node *scan = tn_join_block_scan(block, i);
        ptrdiff_t position = scan ? tn_slot_find(scan->scan.slots, slot) : -1;
        if (position < 0)
            continue;
        tn_writer_append_name(out, block->aliases[i]);
        g_string_append_c(out, '.');
        tn_writer_append_name(
            out, scan->scan.table->columns.items[scan->scan.columns.items[position]].name);
        return;
    }
    g_string_append_printf(out, "c%u", slot);
}

static char *expr_text(const tn_join_block *block, const tn_expr *expr, bool may_be_bare) {
    for (size_t i = 0; i < block->inputs.n; i++)
        expr = tn_join_block_over_scan(block, i, expr);
    GString *text = g_string_new(may_be_bare ? "" : "(");
    tn_expr_format(expr, (tn_slot_namer){append_column, block}, text);
    return g_string_free(g_string_append(text, may_be_bare ? "" : ")"), false);
}

const char *tn_join_block_expr_sql(const tn_join_block *block, const tn_expr *expr) {
    g_autofree char *text = expr_text(block, expr, true);
    return tn_arena_strdup(block->estimation->plan->arena, text);
}

static int compare_texts(const void *a, const void *b) {
    return g_ascii_strcasecmp(*(const char *const *)a, *(const char *const *)b);
}

typedef struct {
    const tn_join_block *block;
    tn_input_set set;
    bool is_canonical;
    GPtrArray *conjuncts;
} clause;

static void add_conjunct(const clause *where, const tn_expr *expr) {
    g_ptr_array_add(where->conjuncts, expr_text(where->block, expr, expr->kind != TN_EXPR_OR));
}

static size_t member_position(const tn_block_class *class, const tn_expr *operand) {
    size_t i = 0;
    while (class->members.items[i]->slot != tn_join_block_without_widening(operand)->slot)
        i++;
    return i;
}

/* Writes the class's conditions within the set, and gives the members that they join one group. */
static void add_written_equalities(const clause *where, size_t class_number, size_t *groups) {
    const tn_join_block *block = where->block;
    const tn_block_class *class = &block->classes.items[class_number];
    for (size_t i = 0; i < block->conditions.n; i++) {
        const tn_block_condition *condition = &block->conditions.items[i];
        if ((condition->inputs & ~where->set) ||
            tn_join_block_class_of(block, condition) != (ptrdiff_t)class_number)
            continue;
        add_conjunct(where, condition->expr);
        size_t from = groups[member_position(class, condition->key.left)];
        size_t to = groups[member_position(class, condition->key.right)];
        for (size_t j = 0; j < class->members.n; j++)
            groups[j] = groups[j] == from ? to : groups[j];
    }
}

/* The set may hold members that the query joins only through other inputs. */
static void add_class(const clause *where, size_t class_number) {
    const tn_block_class *class = &where->block->classes.items[class_number];
    if (tn_bitset_size(class->inputs & where->set) < 2)
        return;
    g_autofree size_t *groups = g_new(size_t, class->members.n);
    g_autofree bool *is_named = g_new0(bool, class->members.n);
    for (size_t i = 0; i < class->members.n; i++)
        groups[i] = i;
    if (!where->is_canonical)
        add_written_equalities(where, class_number, groups);
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
    for (size_t i = 0; i < class->members.n; i++) {
        const tn_expr *member = class->members.items[i];
        if (!(where->block->input_of[member->slot] & where->set) || is_named[groups[i]])
            continue;
        is_named[groups[i]] = true;
        const tn_node *input =
            where->block->inputs.items[tn_bitset_first(where->block->input_of[member->slot])];
        g_ptr_array_add(names, expr_text(where->block, member, input->kind == TN_NODE_SCAN));
    }
    g_ptr_array_sort(names, compare_texts);
    for (size_t i = 1; i < names->len; i++)
        g_ptr_array_add(where->conjuncts,
                        g_strconcat(names->pdata[0], " = ", names->pdata[i], NULL));
}

static void add_conjuncts(const clause *where) {
    const tn_join_block *block = where->block;
    for (size_t i = 0; i < block->classes.n; i++)
        add_class(where, i);
    for (size_t i = 0; i < block->conditions.n; i++) {
        const tn_block_condition *condition = &block->conditions.items[i];
        if (tn_block_condition_applies(condition, where->set) &&
            tn_join_block_class_of(block, condition) < 0)
            add_conjunct(where, condition->expr);
    }
    for (tn_input_set rest = where->set; rest; rest &= rest - 1) {
        const tn_node *scan = tn_join_block_scan(block, tn_bitset_first(rest));
        tn_expr_list filters =
            scan ? tn_estimation_filters(block->estimation, scan) : (tn_expr_list){0};
        for (size_t i = 0; i < filters.n; i++)
            add_conjunct(where, filters.items[i]);
    }
}

static char *relation_text(tn_sql_writer *writer, const tn_join_block *block, size_t input) {
    const tn_node *scan = tn_join_block_scan(block, input);
    size_t start = writer->out->len;
    if (scan) {
        tn_writer_append_name(writer->out, scan->scan.table->name);
        g_string_append(writer->out, " AS ");
        tn_writer_append_name(writer->out, block->aliases[input]);
    } else {
        tn_writer_subquery(writer, block->inputs.items[input]);
    }
    char *text = g_strdup(writer->out->str + start);
    g_string_truncate(writer->out, start);
    return text;
}

static void append_all(GString *out, GPtrArray *texts, bool sorts, const char *heading,
                       const char *separator) {
    if (sorts)
        g_ptr_array_sort(texts, compare_texts);
    for (size_t i = 0; i < texts->len; i++)
        g_string_append(g_string_append(out, i > 0 ? separator : heading), texts->pdata[i]);
}

static void write_from_where(tn_sql_writer *writer, const tn_join_block *block, tn_input_set set,
                             bool is_canonical) {
    g_autoptr(GPtrArray) relations = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GPtrArray) conjuncts = g_ptr_array_new_with_free_func(g_free);
    for (tn_input_set rest = set; rest; rest &= rest - 1)
        g_ptr_array_add(relations, relation_text(writer, block, tn_bitset_first(rest)));
    add_conjuncts(&(clause){block, set, is_canonical, conjuncts});
    append_all(writer->out, relations, is_canonical, " FROM ", ", ");
    append_all(writer->out, conjuncts, is_canonical, " WHERE ", " AND ");
}

void tn_writer_select_set(tn_sql_writer *writer, const tn_node *node) {
    const tn_join_block *block = node->estimate->block;
    g_string_append(writer->out, "SELECT 1 AS one");
    for (size_t i = 0; i < node->outputs.n; i++) {
        tn_slot slot = node->outputs.items[i];
        g_autofree char *text =
            expr_text(block, tn_plan_column(block->estimation->plan, slot), true);
        g_string_append_printf(writer->out, ", %s AS c%u", text, slot);
    }
    write_from_where(writer, block, node->estimate->set, false);
}

static const char *count_sql(const tn_join_block *block, tn_input_set set, bool is_canonical) {
    tn_sql_writer writer = tn_writer_new(block->estimation);
    g_string_append(writer.out, "SELECT COUNT(*)");
    write_from_where(&writer, block, set, is_canonical);
    return tn_writer_finish(&writer);
}

const char *tn_join_block_sql(const tn_join_block *block, tn_input_set set) {
    return count_sql(block, set, false);
}

const char *tn_join_block_canonical_sql(const tn_join_block *block, tn_input_set set) {
    return count_sql(block, set, true);
}
