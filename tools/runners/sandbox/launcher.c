/* Confines itself, then becomes the command.
 *
 *   launcher FLAGS PARENT CPU_SECONDS ADDRESS_MB STACK_MB [r:PATH | w:PATH | d:PATH]... -- COMMAND...
 *
 * A PATH may be read, written, or only listed. FLAGS holds `l` for Landlock, `s` for seccomp, `f`
 * to allow child processes, `t` to allow LeakSanitizer's tracing, `b` to allow what a build needs,
 * and `p` if /tmp and socket names are private. `t` and `b` are only for a child of supervisor.c,
 * which vets some of that, and for which PARENT is 0.
 * The kernel's constants are spelt out, since its headers may be old or not installed. */
#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#define MAX_FILE_BYTES (64 << 20)
#define MAX_BUILT_BYTES (512 << 20)
#define HELD_FILES 200 /* Far from the descriptors that a program expects to get. */

static void die(const char *what) {
    fprintf(stderr, "%s: %s\n", what, strerror(errno));
    _exit(125);
}

static void limit(int resource, rlim_t soft, rlim_t hard) {
    struct rlimit value;
    if (getrlimit(resource, &value)) die("getrlimit");
    if (hard < value.rlim_max) value.rlim_max = hard;
    value.rlim_cur = soft < value.rlim_max ? soft : value.rlim_max;
    /* macOS refuses a limit on the address space, and some on the stack. */
    if (setrlimit(resource, &value) && resource != RLIMIT_AS && resource != RLIMIT_STACK)
        die("setrlimit");
}

#if defined(__linux__) && (defined(__x86_64__) || defined(__aarch64__))
#include <sched.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/socket.h>
#include <sys/syscall.h>

enum { CREATE_RULESET = 444, ADD_RULE, RESTRICT_SELF };
enum {
    EXECUTE = 1, WRITE_FILE = 2, READ_FILE = 4, READ_DIR = 8, REMOVE_DIR = 1 << 4,
    REMOVE_FILE = 1 << 5, MAKE_DIR = 1 << 7, MAKE_FILE = 1 << 8, MAKE_SOCKET = 1 << 9,
    MAKE_FIFO = 1 << 10, MAKE_LINK = 1 << 12, REFER = 1 << 13, TRUNCATE = 1 << 14
};

static const char *flags;
static int has(char flag) { return strchr(flags, flag) != NULL; }

static void restrict_files(char **rules) {
    long abi = syscall(CREATE_RULESET, NULL, 0, 1);
    if (abi < 1) die("this kernel offers no Landlock");
    uint64_t handled = (REFER - 1) | (abi > 1 ? REFER : 0) | (abi > 2 ? TRUNCATE : 0);
    int ruleset = syscall(CREATE_RULESET, &handled, sizeof handled, 0);
    if (ruleset < 0) die("landlock_create_ruleset");
    for (; strcmp(*rules, "--"); rules++) {
        struct __attribute__((packed)) { uint64_t access; int32_t fd; } rule;
        struct stat status;
        rule.fd = open(*rules + 2, O_PATH | O_CLOEXEC);
        if (rule.fd < 0 || fstat(rule.fd, &status)) continue;
        /* A rule on a file in /proc lasts only while something holds the file. */
        if (!strncmp(*rules + 2, "/proc/self/", 11)) fcntl(rule.fd, F_DUPFD, HELD_FILES);
        rule.access = READ_FILE | READ_DIR;
        rule.access |= **rules == 'w' ? WRITE_FILE | TRUNCATE | MAKE_FILE | REMOVE_FILE : EXECUTE;
        if (has('b') && **rules == 'w')
            rule.access |= MAKE_DIR | REMOVE_DIR | MAKE_SOCKET | MAKE_FIFO | MAKE_LINK | REFER;
        if (**rules == 'd') rule.access = READ_DIR;
        if (!S_ISDIR(status.st_mode)) rule.access &= EXECUTE | WRITE_FILE | READ_FILE | TRUNCATE;
        rule.access &= handled;
        if (syscall(ADD_RULE, ruleset, 1, &rule, 0)) die(*rules);
    }
    if (syscall(RESTRICT_SELF, ruleset, 0)) die("landlock_restrict_self");
}

/* Everything not listed here, or given a condition in restrict_calls, is refused. */
static const int HARMLESS[] = {
    SYS_read, SYS_write, SYS_readv, SYS_writev, SYS_pread64, SYS_pwrite64, SYS_lseek, SYS_close,
    SYS_fstat, SYS_newfstatat, SYS_statx, SYS_faccessat, SYS_readlinkat, SYS_getdents64,
    SYS_getcwd, SYS_chdir, SYS_unlinkat, SYS_renameat, SYS_ftruncate, SYS_fsync, SYS_umask,
    SYS_dup, SYS_dup3, SYS_pipe2, SYS_ppoll, SYS_pselect6, SYS_brk, SYS_mmap, SYS_munmap,
    SYS_mremap, SYS_mprotect, SYS_madvise, SYS_msync, SYS_futex, SYS_set_robust_list,
    SYS_set_tid_address, SYS_rt_sigaction, SYS_rt_sigprocmask, SYS_rt_sigreturn,
    SYS_rt_sigsuspend, SYS_sigaltstack, SYS_restart_syscall, SYS_setitimer, SYS_nanosleep,
    SYS_clock_nanosleep, SYS_clock_gettime, SYS_clock_getres, SYS_gettimeofday, SYS_times,
    SYS_getrusage, SYS_getrlimit, SYS_getrandom, SYS_getpid, SYS_getppid, SYS_gettid, SYS_getuid,
    SYS_geteuid, SYS_getgid, SYS_getegid, SYS_uname, SYS_sysinfo, SYS_sched_yield,
    SYS_sched_getaffinity, SYS_personality, SYS_execve, SYS_wait4, SYS_exit, SYS_exit_group,
    SYS_rt_sigpending, SYS_rt_sigtimedwait,
#ifdef __x86_64__
    SYS_stat, SYS_lstat, SYS_access, SYS_readlink, SYS_unlink, SYS_rename, SYS_dup2, SYS_pipe,
    SYS_poll, SYS_select, SYS_pause, SYS_alarm, SYS_time, SYS_arch_prctl, SYS_getdents, SYS_creat,
#endif
};

/* What shells, make and CMake need besides. Landlock or the mounts bound their paths. */
static const int FOR_BUILDS[] = {
    SYS_mkdirat, SYS_mknodat, SYS_symlinkat, SYS_linkat, SYS_renameat2, SYS_fchdir, SYS_statfs,
    SYS_fstatfs, SYS_fdatasync, SYS_flock, SYS_sendfile, SYS_waitid, SYS_getpgid, SYS_getsid,
    SYS_getgroups, SYS_getresuid, SYS_getresgid, SYS_setresuid, SYS_setresgid, SYS_setuid,
    SYS_setgid, SYS_getpriority, SYS_setrlimit, SYS_getitimer,
    SYS_timer_create, SYS_timer_settime, SYS_timer_delete, SYS_eventfd2,
    SYS_epoll_create1, SYS_epoll_ctl, SYS_epoll_pwait, SYS_shutdown, SYS_getsockname,
    SYS_getpeername, SYS_getsockopt, SYS_setsockopt, SYS_sendto, SYS_sendmsg, SYS_recvfrom,
    SYS_recvmsg, SYS_splice, SYS_tee, SYS_preadv, SYS_pwritev, SYS_fadvise64, SYS_mincore,
    SYS_mlock, SYS_munlock, SYS_getcpu, SYS_capget, SYS_signalfd4, SYS_timerfd_create,
    SYS_timerfd_settime, SYS_timerfd_gettime, SYS_timer_gettime, SYS_timer_getoverrun,
    SYS_sched_getparam, SYS_sched_getscheduler, SYS_sched_get_priority_min,
    SYS_sched_get_priority_max,
    /* The supervisor decides on each of these. */
    SYS_fchmod, SYS_fchmodat, SYS_utimensat, SYS_kill, SYS_tkill, SYS_tgkill,
#ifdef __x86_64__
    SYS_chmod, SYS_mkdir, SYS_rmdir, SYS_mknod, SYS_symlink, SYS_link, SYS_getpgrp,
    SYS_epoll_create, SYS_epoll_wait,
#endif
};

/* Without the command's own names for sockets, another program could connect to one. */
static const int FOR_OWN_SOCKETS[] = {
    SYS_bind, SYS_listen, SYS_accept, SYS_accept4,
    SYS_connect, /* The supervisor decides on it. */
};

enum { LOAD = 0x20, AND = 0x54, IF_EQUAL = 0x15, RETURN = 0x06 };
enum { ALLOW = 0x7fff0000, FAIL_WITH = 0x00050000, CALL_AT = 0, ARCH_AT = 4, ARGUMENTS_AT = 16 };
static struct step { uint16_t code; uint8_t yes, no; uint32_t value; } filter[2048];
static unsigned short steps;

static void add(uint16_t code, uint8_t yes, uint8_t no, uint32_t value) {
    filter[steps++] = (struct step){code, yes, no, value};
}

/* Answer `call` with `answer` if its argument, masked, equals `value`. */
static void when(int call, int argument, uint32_t mask, uint32_t value, uint32_t answer) {
    add(LOAD, 0, 0, CALL_AT);
    add(IF_EQUAL, 0, 4, call);
    add(LOAD, 0, 0, ARGUMENTS_AT + 8 * argument);
    add(AND, 0, 0, mask);
    add(IF_EQUAL, 0, 1, value);
    add(RETURN, 0, 0, answer);
}

static void unless(int call, int argument, uint32_t value, uint32_t answer) {
    when(call, argument, ~0u, value, answer);
    filter[steps - 2].yes = 1, filter[steps - 2].no = 0;
}

static void always(int call, uint32_t answer) { when(call, 0, 0, 0, answer); }

/* Before its third version, Landlock lets a read-only open truncate a file. */
static void allow_open(int call, int flags) {
    when(call, flags, O_ACCMODE | O_TRUNC, O_RDONLY | O_TRUNC, FAIL_WITH | EACCES);
    when(call, flags, O_ACCMODE, O_ACCMODE, FAIL_WITH | EACCES);
    always(call, ALLOW);
}

/* A jump reaches 255 steps. */
_Static_assert(sizeof HARMLESS < 256 * sizeof(int) && sizeof FOR_BUILDS < 256 * sizeof(int), "");

static void allow(const int *calls, size_t count) {
    add(LOAD, 0, 0, CALL_AT);
    /* All jump to one answer, since the kernel compiles the filter anew for each run. */
    for (size_t i = 0; i < count; i++) add(IF_EQUAL, count - 1 - i, i == count - 1, calls[i]);
    add(RETURN, 0, 0, ALLOW);
}

static void allow_builds(void) {
    allow(FOR_BUILDS, sizeof FOR_BUILDS / sizeof *FOR_BUILDS);
    /* These do nothing and succeed: every process stays in the group that the supervisor ends. */
    always(SYS_setpgid, FAIL_WITH), always(SYS_setsid, FAIL_WITH);
    always(SYS_fchown, FAIL_WITH), always(SYS_fchownat, FAIL_WITH);
    always(SYS_getxattr, FAIL_WITH | ENOTSUP), always(SYS_lgetxattr, FAIL_WITH | ENOTSUP);
#ifdef __x86_64__
    always(SYS_chown, FAIL_WITH), always(SYS_lchown, FAIL_WITH);
#endif
    always(SYS_fallocate, FAIL_WITH | ENOTSUP); /* The C library then writes, which is counted. */
    /* Before its third version, Landlock does not cover this call. */
    if (!has('l') || syscall(CREATE_RULESET, NULL, 0, 1) > 2) always(SYS_truncate, ALLOW);
    /* Only streams, since a datagram can be sent to any address. */
    when(SYS_socketpair, 1, 0xf, SOCK_STREAM, ALLOW);
    if (has('p')) {
        allow(FOR_OWN_SOCKETS, sizeof FOR_OWN_SOCKETS / sizeof *FOR_OWN_SOCKETS);
        unless(SYS_socket, 0, AF_UNIX, FAIL_WITH | EAFNOSUPPORT);
        when(SYS_socket, 1, 0xf, SOCK_STREAM, ALLOW);
    }
    when(SYS_prctl, 0, ~0u, PR_SET_NAME, ALLOW), when(SYS_prctl, 0, ~0u, PR_GET_NAME, ALLOW);
    for (int command = F_GETLK; command <= F_SETLKW; command++)
        when(SYS_fcntl, 1, ~0u, command, ALLOW);
    when(SYS_ioctl, 1, ~0u, FIONBIO, ALLOW), when(SYS_ioctl, 1, ~0u, FIOCLEX, ALLOW);
}

/* LeakSanitizer starts a helper in the program's memory, which stops each thread and reads its
 * registers. Nothing can be written in this way. Landlock, or bubblewrap's own process ids, keep
 * other processes out of reach, but for bubblewrap's first one and the supervisor. */
static void allow_tracing(void) {
    static const int REQUESTS[] = {
        PTRACE_ATTACH, PTRACE_DETACH, PTRACE_CONT, PTRACE_GETREGSET,
#ifdef __x86_64__
        PTRACE_GETREGS,
#endif
    };
    when(SYS_clone, 0, ~0u, CLONE_VM | CLONE_FS | CLONE_FILES | CLONE_UNTRACED, ALLOW);
    when(SYS_ptrace, 1, ~0u, 1, FAIL_WITH | EPERM);
    when(SYS_ptrace, 1, ~0u, getppid(), FAIL_WITH | EPERM);
    for (size_t i = 0; i < sizeof REQUESTS / sizeof *REQUESTS; i++)
        when(SYS_ptrace, 0, ~0u, REQUESTS[i], ALLOW);
    when(SYS_prctl, 0, ~0u, PR_GET_DUMPABLE, ALLOW);
    when(SYS_prctl, 0, ~0u, PR_SET_PTRACER, ALLOW);
    when(SYS_prctl, 0, ~0u, PR_SET_PDEATHSIG, ALLOW);
}

static void restrict_calls(void) {
    /* The kernel would otherwise work out each call's answer ahead, for longer than most runs take. */
    add(LOAD, 0, 0, ARGUMENTS_AT);
    add(LOAD, 0, 0, ARCH_AT);
#ifdef __x86_64__
    add(IF_EQUAL, 1, 0, 0xc000003e);
#else
    add(IF_EQUAL, 1, 0, 0xc00000b7);
#endif
    add(RETURN, 0, 0, FAIL_WITH | ENOSYS);
    allow(HARMLESS, sizeof HARMLESS / sizeof *HARMLESS);
    if (has('b')) allow_builds();
    if (has('t')) allow_tracing();
    allow_open(SYS_openat, 2);
#ifdef __x86_64__
    allow_open(SYS_open, 1);
    if (has('f')) always(SYS_fork, ALLOW), always(SYS_vfork, ALLOW);
#endif
    when(SYS_clone, 0, CLONE_NEWUSER | CLONE_THREAD, CLONE_THREAD, ALLOW);
    /* A child with no exit signal would pass for LeakSanitizer's helper, whose memory is shared. */
    if (has('f')) when(SYS_clone, 0, CLONE_NEWUSER | CSIGNAL, SIGCHLD, ALLOW);
    always(SYS_clone, FAIL_WITH | EAGAIN);
    when(SYS_kill, 0, ~0u, getpid(), ALLOW);
    when(SYS_tkill, 0, ~0u, getpid(), ALLOW);
    when(SYS_tgkill, 0, ~0u, getpid(), ALLOW);
    when(SYS_prlimit64, 0, ~0u, 0, ALLOW);
    /* F_SETOWN, and several ioctls, would aim signals at other processes. */
    for (int command = F_DUPFD; command <= F_SETFL; command++)
        when(SYS_fcntl, 1, ~0u, command, ALLOW);
    when(SYS_fcntl, 1, ~0u, F_DUPFD_CLOEXEC, ALLOW);
    when(SYS_ioctl, 1, ~0u, FIONREAD, ALLOW);
    always(SYS_ioctl, FAIL_WITH | ENOTTY);
    /* On ENOSYS, the C library falls back from newer calls to the ones above. */
    add(RETURN, 0, 0, FAIL_WITH | ENOSYS);
    struct { unsigned short length; struct step *first; } program = {steps, filter};
    if (prctl(PR_SET_SECCOMP, 2, &program)) die("this kernel offers no seccomp filters");
}

static void confine(char **rules, const char *given) {
    uint32_t header[2] = {0x20080522, 0}, no_capabilities[6] = {0};
    flags = given;
    if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0)) die("no_new_privs");
    if (has('l')) restrict_files(rules);
    if (syscall(SYS_capset, header, no_capabilities)) die("capset");
    restrict_calls();
}

static void end_with(pid_t parent) {
    if (prctl(PR_SET_PDEATHSIG, SIGKILL) || getppid() != parent) die("the parent has gone");
}
#else
static void confine(char **rules, const char *flags) {
    errno = ENOSYS;
    die("this needs Linux on x86-64 or 64-bit Arm");
}

static void end_with(pid_t parent) {}
#endif

int main(int argc, char **argv) {
    if (argc < 8) return 125;
    rlim_t seconds = atoi(argv[3]), address_space = (rlim_t)atoi(argv[4]) << 20;
    char **command = argv + 6;
    while (strcmp(*command++, "--")) continue;
    int builds = strchr(argv[1], 'b') != NULL;
    rlim_t file_bytes = builds ? MAX_BUILT_BYTES : MAX_FILE_BYTES, files = builds ? 1024 : 256;
    end_with(atoi(argv[2]) ? atoi(argv[2]) : getppid());
    limit(RLIMIT_CPU, seconds, seconds + 1);
    limit(RLIMIT_CORE, 0, 0);
    limit(RLIMIT_FSIZE, file_bytes, file_bytes);
    limit(RLIMIT_NOFILE, files, files);
    if (atoi(argv[5])) limit(RLIMIT_STACK, (rlim_t)atoi(argv[5]) << 20, RLIM_INFINITY);
    if (address_space) limit(RLIMIT_AS, address_space, address_space);
    if (strchr(argv[1], 's')) confine(argv + 6, argv[1]);
    execv(*command, command);
    die(*command);
}
