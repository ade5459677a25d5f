#include "cli/shell.h"

#include "base/file.h"
#include "cli/output.h"
#include "cli/statements.h"

#include <histedit.h>
#include <signal.h>
#include <sys/mman.h>

enum { HISTORY_ENTRIES = 1000, PRIVATE_FOLDER_MODE = 0700 };

/* A signal handler can reach nothing but a global. */
static atomic_bool is_interrupted;

typedef struct {
    EditLine *editor;
    History *history;
    char *history_path;
    GString *typed; /* the statement so far */
} shell;

static void interrupt(G_GNUC_UNUSED int signal_number) {
    is_interrupted = true;
}

/* While typing, the signal must end the read. While running, it must not fail one. */
static void catch_interrupts(bool restarts_calls) {
    struct sigaction action = {.sa_handler = interrupt,
                               .sa_flags = restarts_calls ? SA_RESTART : 0};
    is_interrupted = false;
    sigaction(SIGINT, &action, NULL);
}

static const char *prompt(EditLine *editor) {
    const shell *state;
    el_get(editor, EL_CLIENTDATA, &state);
    return state->typed->len > 0 ? "  ... " : "tarn> ";
}

static void open_shell(shell *state) {
    g_autofree char *folder = g_build_filename(g_get_user_state_dir(), "tarn", NULL);
    g_mkdir_with_parents(folder, PRIVATE_FOLDER_MODE);
    *state =
        (shell){.editor = el_init("tarn", stdin, isatty(STDOUT_FILENO) ? stdout : stderr, stderr),
                .history = history_init(),
                .history_path = g_build_filename(folder, "history", NULL),
                .typed = g_string_new(NULL)};
    HistEvent event;
    history(state->history, &event, H_SETSIZE, HISTORY_ENTRIES);
    history(state->history, &event, H_SETUNIQUE, 1);
    history(state->history, &event, H_LOAD, state->history_path);
    el_set(state->editor, EL_CLIENTDATA, state);
    el_set(state->editor, EL_PROMPT, prompt);
    el_set(state->editor, EL_EDITOR, "emacs");
    el_set(state->editor, EL_SIGNAL, 1);
    el_set(state->editor, EL_HIST, history, state->history);
    el_set(state->editor, EL_BIND, "^R", "em-inc-search-prev", NULL);
    el_set(state->editor, EL_BIND, "^I", "ed-insert", NULL);
    el_source(state->editor, NULL);
}

static void close_shell(shell *state) {
    el_end(state->editor);
    history_end(state->history);
    g_free(state->history_path);
    g_string_free(state->typed, true);
}

static bool is_quit(const char *line) {
    return g_regex_match_simple("^\\s*(quit|exit|\\\\q)\\s*;?\\s*$", line, G_REGEX_CASELESS, 0);
}

/* Returns false when the user leaves. */
static bool read_statements(shell *state) {
    g_string_truncate(state->typed, 0);
    do {
        catch_interrupts(false);
        int length;
        const char *line = el_gets(state->editor, &length);
        if (!line)
            fputc('\n', stderr);
        if (is_interrupted)
            g_string_truncate(state->typed, 0);
        else if (!line || (state->typed->len == 0 && is_quit(line)))
            return false;
        else
            g_string_append(state->typed, line);
    } while (!tn_sql_is_complete(state->typed->str));
    return true;
}

/* libedit would overwrite the file in place, and saves only to a stream that has a descriptor. The
 * shell is of use without a history, so nothing is said of a failure. */
static void save_history(shell *state) {
    FILE *stream = fdopen(memfd_create("history", MFD_CLOEXEC), "w");
    if (!stream)
        return;
    HistEvent event;
    bool is_saved = history(state->history, &event, H_SAVE_FP, stream) >= 0 && fflush(stream) == 0;
    g_autoptr(GMappedFile) saved =
        is_saved ? g_mapped_file_new_from_fd(fileno(stream), FALSE, NULL) : NULL;
    if (saved)
        tn_file_write(state->history_path, g_mapped_file_get_contents(saved),
                      g_mapped_file_get_length(saved), NULL);
    fclose(stream);
}

static void remember(shell *state) {
    g_autofree char *entry = g_strstrip(g_strdup(state->typed->str));
    HistEvent event;
    if (*entry) {
        history(state->history, &event, H_ENTER, entry);
        save_history(state);
    }
}

void tn_shell_run(tn_workbench *workbench, const tn_options *options) {
    shell state;
    open_shell(&state);
    workbench->running.cancel = &is_interrupted;
    fputs("End a statement with \";\". SHOW TABLES; lists the tables, and Ctrl-D leaves.\n",
          stderr);
    while (read_statements(&state)) {
        g_autoptr(GError) error = NULL;
        remember(&state);
        catch_interrupts(true);
        tn_sql_source source = {"<shell>", state.typed->str};
        if (!tn_statements_run(workbench, options, source, &error))
            tn_output_remark("%s", error->message);
    }
    close_shell(&state);
}
