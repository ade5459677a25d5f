#include "bench/estimate/qgen.h"

#include <glib.h>

static const char HEADING[] = "^-- using (default substitutions|[0-9]+ as a seed to the RNG)";
/* SET_ROWCOUNT in dbgen's tpcd.h, for PostgreSQL, Oracle, SQL Server and DB2. -1 is no limit. */
static const char LIMIT[] =
    ";\\s*\\n((?:limit|where rownum <=|set rowcount|--#SET ROWS_FETCH) (-?[0-9]+)(?:;|\\s+go\\b)?)";

static void attach(char *text, const GMatchInfo *match) {
    int semicolon, start, end;
    g_match_info_fetch_pos(match, 0, &semicolon, NULL);
    g_match_info_fetch_pos(match, 1, &start, &end);
    for (int i = start; i < end; i++)
        text[i] = text[i] == '\n' ? '\n' : ' ';
    g_autofree char *rows = g_match_info_fetch(match, 2);
    g_autofree char *clause = g_strdup_printf("limit %s;", rows);
    if (*rows == '-')
        return;
    text[semicolon] = ' ';
    for (int i = start; i < end && clause[i - start]; i++)
        text[i] = clause[i - start];
}

void tn_qgen_attach_limits(char *text) {
    if (!g_regex_match_simple(HEADING, text, G_REGEX_MULTILINE | G_REGEX_RAW, 0))
        return;
    g_autofree char *original = g_strdup(text);
    g_autoptr(GRegex) limit = g_regex_new(LIMIT, G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    for (g_regex_match(limit, original, 0, &match); g_match_info_matches(match);
         g_match_info_next(match, NULL))
        attach(text, match);
}
