/* Runs a command, and ends every process that it started when it ends, or when told to.
 *
 *   supervisor vet|trust PARENT COMMAND...
 *
 * Landlock does not cover modes, times or signals, and a build needs all three. With `vet`, the
 * kernel hands each such call to this process, which allows it only inside the working folder, or
 * among the command's own processes. The kernel's structures are spelt out, as in launcher.c. */
#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/select.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

enum { LISTENER = 100 };
static volatile sig_atomic_t told_to_end;
static pid_t group;

static void die(const char *what) {
    fprintf(stderr, "%s: %s\n", what, strerror(errno));
    _exit(125);
}

static void wake(int signal) { told_to_end |= signal != SIGCHLD; }

#if defined(__linux__) && (defined(__x86_64__) || defined(__aarch64__))
#include <sched.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

#ifndef SYS_chmod
#define SYS_chmod -1
#endif

struct call { uint64_t id; uint32_t pid, flags; int number; uint32_t arch; uint64_t ip, args[6]; };
struct answer { uint64_t id; int64_t value; int32_t error; uint32_t go_on; };
static char folder[4096];

static void adopt_orphans(pid_t parent) {
    if (prctl(PR_SET_CHILD_SUBREAPER, 1) || !getcwd(folder, sizeof folder)) die("subreaper");
    if (prctl(PR_SET_PDEATHSIG, SIGTERM) || getppid() != parent) die("the parent has gone");
}

/* Until it calls exec, the child shares our descriptors: that is how we get its listener. */
static pid_t start_child(void) {
    return syscall(SYS_clone, CLONE_FILES | CLONE_VFORK | SIGCHLD, 0, 0, 0, 0);
}

static void hand_over_calls(void) {
    enum { LOAD = 0x20, IF_EQUAL = 0x15, RETURN = 0x06, ALLOW = 0x7fff0000, ASK = 0x7fc00000 };
    struct { uint16_t code; uint8_t yes, no; uint32_t value; } steps[] = {
        {LOAD, 0, 0, 0},
        {IF_EQUAL, 7, 0, SYS_chmod}, {IF_EQUAL, 6, 0, SYS_fchmod}, {IF_EQUAL, 5, 0, SYS_fchmodat},
        {IF_EQUAL, 4, 0, SYS_utimensat}, {IF_EQUAL, 3, 0, SYS_kill}, {IF_EQUAL, 2, 0, SYS_tkill},
        {IF_EQUAL, 1, 0, SYS_tgkill}, {RETURN, 0, 0, ALLOW}, {RETURN, 0, 0, ASK},
    };
    struct { unsigned short length; void *first; } filter = {sizeof steps / sizeof *steps, steps};
    if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0)) die("no_new_privs");
    int listener = syscall(SYS_seccomp, 1, 8, &filter);
    if (listener < 0 || dup3(listener, LISTENER, O_CLOEXEC) < 0) die("seccomp listener");
}

static ssize_t read_from(pid_t pid, uint64_t address, void *into, size_t size) {
    char name[64];
    sprintf(name, "/proc/%d/mem", pid);
    int memory = open(name, O_RDONLY);
    ssize_t count = pread(memory, into, size, address);
    close(memory);
    return count;
}

/* We open the file ourselves and act on what we opened, so no link can be swapped in meanwhile. */
static int open_theirs(pid_t pid, int directory, uint64_t address, int flags) {
    char base[64], path[4096] = "", whole[sizeof base + sizeof path];
    sprintf(base, directory == AT_FDCWD ? "/proc/%d/cwd" : "/proc/%d/fd/%d", pid, directory);
    if (address && read_from(pid, address, path, sizeof path - 1) < 1) return errno = EFAULT, -1;
    sprintf(whole, "%s%s%s", *path == '/' ? "" : base, *path ? "/" : "", path);
    return open(whole, O_PATH | (*path && flags & AT_SYMLINK_NOFOLLOW ? O_NOFOLLOW : 0));
}

static int change_file(struct call *call) {
    uint64_t *arg = call->args;
    int file = call->number == SYS_chmod      ? open_theirs(call->pid, AT_FDCWD, arg[0], 0)
               : call->number == SYS_fchmod   ? open_theirs(call->pid, arg[0], 0, 0)
               : call->number == SYS_fchmodat ? open_theirs(call->pid, arg[0], arg[1], 0)
                                              : open_theirs(call->pid, arg[0], arg[1], arg[3]);
    if (file < 0) return errno;
    char own[64], place[sizeof folder] = "";
    struct timespec times[2];
    size_t length = strlen(folder);
    int error = 0;
    sprintf(own, "/proc/self/fd/%d", file);
    if (readlink(own, place, sizeof place - 1) < 0 || strncmp(place, folder, length) ||
        place[length] != '/')
        error = EPERM;
    else if (call->number != SYS_utimensat)
        error = chmod(own, arg[call->number == SYS_fchmodat ? 2 : 1] & 0777) ? errno : 0;
    else if (arg[2] && read_from(call->pid, arg[2], times, sizeof times) != sizeof times)
        error = EFAULT;
    else
        error = utimensat(AT_FDCWD, own, arg[2] ? times : NULL, 0) ? errno : 0;
    close(file);
    return error;
}

static void vet_call(void) {
    struct call call = {0};
    if (ioctl(LISTENER, _IOWR('!', 0, struct call), &call)) return;
    struct answer answer = {.id = call.id};
    pid_t target = call.args[0];
    if (call.number != SYS_kill && call.number != SYS_tkill && call.number != SYS_tgkill)
        answer.error = -change_file(&call);
    else if (!target || target == -1 || getpgid(target < 0 ? -target : target) != group)
        answer.error = -ESRCH;
    else if (target < 0) /* It believes that it made a group, of which only the leader is known. */
        answer.error = kill(-target, call.args[1]) ? -errno : 0;
    else
        answer.go_on = 1;
    ioctl(LISTENER, _IOWR('!', 1, struct answer), &answer);
}
#else
static void adopt_orphans(pid_t parent) {}
static pid_t start_child(void) { return fork(); }
static void hand_over_calls(void) { errno = ENOSYS, die("this needs Linux"); }
static void vet_call(void) {}
#endif

int main(int argc, char **argv) {
    if (argc < 4) return 125;
    int vets = !strcmp(argv[1], "vet"), status = SIGKILL, ended = 0, other;
    sigset_t held, usual;
    struct sigaction action = {.sa_handler = wake};
    sigemptyset(&held), sigaddset(&held, SIGCHLD), sigaddset(&held, SIGTERM);
    sigprocmask(SIG_BLOCK, &held, &usual);
    sigaction(SIGCHLD, &action, NULL), sigaction(SIGTERM, &action, NULL);
    adopt_orphans(atoi(argv[2]));
    if ((group = start_child()) < 0) die("fork");
    if (!group) {
        /* At a lower priority, so that a swarm of processes cannot starve whoever watches it. */
        if (setpgid(0, 0) || (nice(5), sigprocmask(SIG_SETMASK, &usual, NULL))) die("setpgid");
        if (vets) hand_over_calls();
        execv(argv[3], argv + 3);
        die(argv[3]);
    }
    while (!ended && !told_to_end) {
        fd_set waiting;
        FD_ZERO(&waiting);
        if (vets) FD_SET(LISTENER, &waiting);
        if (pselect(LISTENER + 1, &waiting, NULL, NULL, NULL, &usual) > 0) vet_call();
        /* Signals stay blocked if a call was waiting, so a stream of calls could hide them. */
        sigprocmask(SIG_SETMASK, &usual, NULL), sigprocmask(SIG_BLOCK, &held, NULL);
        for (pid_t pid; (pid = waitpid(-1, &other, WNOHANG)) > 0;)
            if (pid == group) status = other, ended = 1;
    }
    kill(-group, SIGKILL);
    while (waitpid(-group, NULL, 0) > 0) continue;
    return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}
