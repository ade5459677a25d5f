/* cli/main.c: finds the subcommand, and turns its error into a message and an exit status. */
#include "base/suggest.h"
#include "base/version.h"
#include "cli/commands.h"
#include "cli/out_of_memory.h"
#include "cli/output.h"
#include "engine/ranks/launcher.h"
#include "engine/runtime/engine.h"

#include <gsl/gsl_errno.h>
#include <locale.h>
#include <stdio.h>

enum { EXIT_USAGE = 2 };

static const tn_subcommand *const subcommands[] = {
    &tn_subcommand_study,     &tn_subcommand_simulate, &tn_subcommand_measure,
    &tn_subcommand_compare,   &tn_subcommand_sql,      &tn_subcommand_explain,
    &tn_subcommand_analyze,   &tn_subcommand_estimate, &tn_subcommand_import,
    &tn_subcommand_calibrate, &tn_subcommand_generate, &tn_subcommand_list,
};

static void print_help(FILE *out) {
    fputs("Usage: tarn COMMAND [OPTION...]\n\n"
          "A testbed for SQL on data lakes: compares scan-range schedulers and cardinality\n"
          "estimators, simulated and measured.\n\n",
          out);
    for (size_t i = 0; i < G_N_ELEMENTS(subcommands); i++)
        fprintf(out, "  %-10s%s\n", subcommands[i]->name, subcommands[i]->summary);
    fputs("\n`tarn COMMAND --help` lists a command's options.\n", out);
}

static int run(const tn_subcommand *subcommand, char **arguments) {
    g_autoptr(GError) error = NULL;
    if (subcommand->run(arguments, &error))
        return EXIT_SUCCESS;
    if (g_error_matches(error, TN_ERROR, TN_ERROR_USAGE)) {
        tn_output_remark("%s; see tarn %s --help", error->message, subcommand->name);
        return EXIT_USAGE;
    }
    tn_output_remark("%s", error->message);
    return EXIT_FAILURE;
}

int main(int argc, char **argv) {
    /* Text is UTF-8 and numbers have a decimal point, whatever the user's locale. */
    setlocale(LC_CTYPE, "C.UTF-8");
    tn_output_prepare();
    gsl_set_error_handler_off();
    tn_out_of_memory_report();
    tn_engine_prepare_process();
    if (argc < 2) {
        print_help(stderr);
        return EXIT_USAGE;
    }
    if (argc == 3 && strcmp(argv[1], "help") == 0) {
        argv[1] = argv[2];
        argv[2] = "--help";
    }
    if (g_strv_contains(TN_JSON_WORDS("--help", "-h", "help"), argv[1])) {
        print_help(stdout);
        return EXIT_SUCCESS;
    }
    if (strcmp(argv[1], "--version") == 0) {
        puts("tarn " TN_VERSION);
        return EXIT_SUCCESS;
    }
    g_autoptr(GError) error = NULL;
    if (!tn_ranks_take_over_launch(argv, &error)) {
        tn_output_remark("%s", error->message);
        return EXIT_FAILURE;
    }
    tn_suggestion suggestion = {.typed = argv[1]};
    for (size_t i = 0; i < G_N_ELEMENTS(subcommands); i++) {
        if (strcmp(argv[1], subcommands[i]->name) == 0)
            return run(subcommands[i], argv + 1);
        tn_suggestion_offer(&suggestion, subcommands[i]->name);
    }
    tn_output_remark("unknown command \"%s\"; the nearest is \"%s\"", argv[1], suggestion.nearest);
    return EXIT_USAGE;
}
