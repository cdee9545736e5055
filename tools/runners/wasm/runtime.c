/* What a C program expects and WASI's library lacks. Linked into every program, with shim.c. */
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define OVERRIDABLE __attribute__((weak))

/* The worker calls this when the program waits for input, so output can stay buffered. */
__attribute__((export_name("flush"))) void pairwatch_flush(void) { fflush(stdout); }

/* glibc keeps the input of a pipe, where musl would drop it. */
int __real_fflush(FILE *file);
int __wrap_fflush(FILE *file) { return file == stdin ? 0 : __real_fflush(file); }

/* These fail in the native sandbox too. */
OVERRIDABLE int system(const char *command) { return errno = EAGAIN, command ? -1 : 0; }
OVERRIDABLE int fork(void) { return errno = EAGAIN, -1; }
OVERRIDABLE pid_t getpid(void) { return 4242; }

OVERRIDABLE FILE *tmpfile(void) {
    int file = open(".tmpfile", O_RDWR | O_CREAT | O_EXCL, 0600);
    return file < 0 || unlink(".tmpfile") ? NULL : fdopen(file, "w+");
}

/* UBSan's checks call these, with data that starts with the place. The words are the native ones. */
struct place { const char *file; unsigned line, column; };

static void report(const struct place *place, const char *fault) {
    dprintf(2, "\n%s:%u:%u: runtime error: %s\n", place->file, place->line, place->column, fault);
    _Exit(1);
}

#define HANDLER(check, fault, ...) \
    void __ubsan_handle_##check(const struct place *place, ##__VA_ARGS__) { report(place, fault); }

HANDLER(add_overflow_abort, "signed integer overflow", int a, int b)
HANDLER(sub_overflow_abort, "signed integer overflow", int a, int b)
HANDLER(mul_overflow_abort, "signed integer overflow", int a, int b)
HANDLER(negate_overflow_abort, "signed integer overflow", int a)
HANDLER(divrem_overflow_abort, "division by zero, or one that overflows", int a, int b)
HANDLER(shift_out_of_bounds_abort, "shift out of range", int a, int b)
HANDLER(vla_bound_not_positive_abort, "variable length array bound is not positive", int bound)
HANDLER(pointer_overflow_abort, "arithmetic on a null pointer, or one that overflows", int a, int b)
HANDLER(load_invalid_value_abort, "load of a value that is not valid for its type", int value)
HANDLER(nonnull_arg_abort, "null pointer passed as an argument")
HANDLER(type_mismatch_v1_abort, pointer ? "misaligned address" : "use of a null pointer", int pointer)
HANDLER(builtin_unreachable, "execution reached an unreachable program point")

/* An index wider than a pointer is passed by its address, so only a narrow one can be shown. */
struct bounds { struct place place; const void *array; const unsigned short *index_type; };

void __ubsan_handle_out_of_bounds_abort(const struct bounds *data, int index) {
    char fault[48] = "index out of bounds";
    int is_narrow = data->index_type[1] >> 1 <= 5;
    if (is_narrow) snprintf(fault, sizeof fault, "index %d out of bounds", index);
    report(&data->place, fault);
}
