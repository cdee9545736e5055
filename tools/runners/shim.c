/* Linked into every tested program, so that it can be played and replayed. */
#define _GNU_SOURCE
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/select.h>
#include <time.h>
#include <unistd.h>

#ifdef __linux__
#include <sys/syscall.h>
/* A program may have an `open` or a `write` of its own. */
#undef open
#define open(...) syscall(SYS_openat, AT_FDCWD, __VA_ARGS__)
#define write(...) syscall(SYS_write, __VA_ARGS__)
#endif
#if defined(__wasi__) && !defined(CLOCK_PROCESS_CPUTIME_ID)
#define CLOCK_PROCESS_CPUTIME_ID CLOCK_MONOTONIC
#endif

/* A program is free to use these names for its own things. */
#define OVERRIDABLE __attribute__((weak))

static double epoch, started, skipped;
static int hurry, naps = -1;

static double now(void) {
    struct timespec value;
    clock_gettime(CLOCK_MONOTONIC, &value);
    return value.tv_sec + value.tv_nsec / 1e9;
}

/* The clock starts at a chosen time, so srand(time(NULL)) gives the same game again. In a hurry
 * it moves only when it is read or slept on, which keeps busy waits short and replays exact. */
static double since_start(void) { return hurry ? (skipped += 0.001) : now() - started; }

OVERRIDABLE time_t time(time_t *out) {
    time_t value = epoch + since_start();
    if (out) *out = value;
    return value;
}

OVERRIDABLE clock_t clock(void) {
    struct timespec used;
    clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &used);
    return CLOCKS_PER_SEC * (hurry ? since_start() : used.tv_sec + used.tv_nsec / 1e9);
}

/* Without /proc, a sleep looks like a read. So a byte is added to a file at the start, and before
 * and after each sleep: while its size is odd, the program is blocked only by its input. */
static void mark_nap(void) {
    if (naps >= 0 && write(naps, "", (size_t)1) < 0) naps = -1;
}

static int rest(double seconds) {
    struct timespec span = {seconds, (seconds - (time_t)seconds) * 1e9};
    skipped += seconds;
    if (hurry) return 0;
    mark_nap();
    int failed = pselect(0, NULL, NULL, NULL, &span, NULL);
    mark_nap();
    return failed;
}

OVERRIDABLE unsigned sleep(unsigned seconds) { return rest(seconds) ? 1 : 0; }
OVERRIDABLE int usleep(useconds_t microseconds) { return rest(microseconds / 1e6); }
OVERRIDABLE int nanosleep(const struct timespec *span, struct timespec *left) {
    double seconds = span->tv_sec + span->tv_nsec / 1e9, end = now() + seconds;
    int failed = rest(seconds);
    seconds = failed && end > now() ? end - now() : 0;
    if (left && failed) *left = (struct timespec){seconds, (seconds - (time_t)seconds) * 1e9};
    return failed;
}

/* These are the other common seeds. */
#ifdef __linux__
OVERRIDABLE pid_t getpid(void) { return hurry ? 4242 : syscall(SYS_getpid); }
#endif

#ifndef __APPLE__
OVERRIDABLE int gettimeofday(struct timeval *out, void *zone) {
    double value = epoch + since_start();
    *out = (struct timeval){value, (value - (time_t)value) * 1e6};
    return 0;
}
#endif

#ifndef __wasi__
/* The library's own would write in /tmp, which the sandbox refuses. */
OVERRIDABLE FILE *tmpfile(void) {
    char name[] = "tmpfile-XXXXXX";
    int file = mkstemp(name);
    return file < 0 || unlink(name) ? NULL : fdopen(file, "w+");
}
#endif

#ifdef VOID_MAIN
void void_main(int count, char **arguments, char **environment);

int main(int count, char **arguments, char **environment) {
    void_main(count, arguments, environment);
    return 0;
}
#endif

#ifdef SANITIZED
/* LeakSanitizer ends a program before the library has written out what it printed. */
__attribute__((destructor)) static void flush_before_leak_check(void) { fflush(NULL); }

/* The search for leaks takes longer than a short run. It is spared if all was given back. */
size_t __sanitizer_get_current_allocated_bytes(void);
static size_t held_at_start;

__attribute__((constructor(101))) static void note_held(void) {
    held_at_start = __sanitizer_get_current_allocated_bytes();
}

int __lsan_is_turned_off(void) {
    return __sanitizer_get_current_allocated_bytes() == held_at_start;
}
#endif

#if defined(__GLIBC__) || defined(__APPLE__)
/* A usage message would otherwise name a temporary folder. */
__attribute__((constructor)) static void rename_program(int count, char **arguments) {
    static char name[] = "./program";
    if (count) arguments[0] = name;
}
#endif

__attribute__((constructor)) static void set_up(void) {
    static char input[1 << 14], output[1 << 14];
    const char *start = getenv("PAIRWATCH_CLOCK");
    epoch = start ? strtod(start, NULL) : 0;
    hurry = getenv("PAIRWATCH_HURRY") != NULL;
    started = now();
    setvbuf(stdin, input, _IOFBF, sizeof input);
    setvbuf(stdout, output, _IOFBF, sizeof output);
#ifndef __wasi__
    if (getenv("PAIRWATCH_PLAYED")) {
        /* On a pipe, a question would stay in the buffer while the program waits for its answer. */
        setvbuf(stdout, NULL, _IONBF, 0);
        naps = open(".pairwatch-naps", O_WRONLY | O_CREAT, 0600);
        mark_nap();
    }
#endif
}
