/* tests/faults/injector.h: runs the program, and spoils one of its calls on the scratch folder or
 * on standard output. A seccomp listener sees them. Unlike a preloaded library it also gets those
 * made inside libc, and unlike a tracer it leaves LeakSanitizer working. */
#pragma once
#include "tests/support/support.h"

typedef enum {
    TN_INJECT_ERROR, /* any call fails with EIO */
    TN_INJECT_KILL,  /* SIGKILL comes in place of a call that would change a file or folder */
} tn_injected;

/* A place among the program's calls, which goes through one kind of call after another. */
typedef struct {
    tn_injected effect;
    const char *except;  /* a regular expression for paths that do not count; may be NULL */
    size_t kind, number; /* start at 0 */
    size_t n_spoiled;    /* so far */
} tn_injection;

typedef struct {
    const char *call; /* such as "write out/runs.csv"; NULL if none was left */
    int status;       /* of its exit, or 128 and a signal's number */
    const char *out, *err;
    const char *left_open; /* a scratch file that was still open at its exit, or NULL */
} tn_faulty_run;

/* Spoils the call at that place, and moves the place on. A run without a `call` was left alone.
 * The arguments end with NULL. Without seccomp the test is skipped, or fails under CI=true. */
tn_faulty_run tn_test_inject(tn_injection *injection, const char *const *arguments);
bool tn_injection_is_over(const tn_injection *injection);
