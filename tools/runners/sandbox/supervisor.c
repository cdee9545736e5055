/* Runs a command, and ends every process that it started when it ends, or when told to.
 *
 *   supervisor FLAGS PARENT COMMAND...
 *
 * FLAGS are launcher.c's. Landlock does not cover modes, times, signals or connections, and a build
 * needs them all. So the kernel hands each such call to this process, which allows it only inside
 * the command's own folders, or among its own processes. It also sees to it that a single program
 * starts no more than LeakSanitizer's one helper. The kernel's structures are spelt out. */
#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/select.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <sys/wait.h>
#include <unistd.h>

enum { LISTENER = 60 }; /* Past 63, the shared table of descriptors has to grow, which is slow. */
static volatile sig_atomic_t told_to_end;
static pid_t group;
static const char *flags;

static int has(char flag) { return strchr(flags, flag) != NULL; }

static void die(const char *what) {
    fprintf(stderr, "%s: %s\n", what, strerror(errno));
    _exit(125);
}

static void wake(int signal) { told_to_end |= signal == SIGTERM; }

#if defined(__linux__) && (defined(__x86_64__) || defined(__aarch64__))
#include <poll.h>
#include <sched.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/un.h>

#ifndef SYS_chmod
#define SYS_chmod -1
#endif

struct call { uint64_t id; uint32_t pid, flags; int number; uint32_t arch; uint64_t ip, args[6]; };
struct answer { uint64_t id; int64_t value; int32_t error; uint32_t go_on; };
struct gift { uint64_t id; uint32_t flags, ours, theirs, their_flags; };
enum { PIDFD_OPEN = 434, PIDFD_GETFD = 438, UNNAMED_FILE = O_TMPFILE & ~O_DIRECTORY };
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
    enum { LOAD = 0x20, IF_EQUAL = 0x15, IF_ANY = 0x45, RETURN = 0x06, THIRD_ARGUMENT = 32 };
    enum { ALLOW = 0x7fff0000, ASK = 0x7fc00000, NO_CALL = -1 };
    struct { uint16_t code; uint8_t yes, no; uint32_t value; } steps[] = {
        {LOAD, 0, 0, 0},
        {IF_EQUAL, 12, 0, SYS_chmod}, {IF_EQUAL, 11, 0, SYS_fchmod},
        {IF_EQUAL, 10, 0, SYS_fchmodat}, {IF_EQUAL, 9, 0, SYS_utimensat},
        {IF_EQUAL, 8, 0, SYS_kill}, {IF_EQUAL, 7, 0, SYS_tkill}, {IF_EQUAL, 6, 0, SYS_tgkill},
        {IF_EQUAL, 5, 0, SYS_connect}, {IF_EQUAL, 4, 0, has('f') ? NO_CALL : SYS_clone},
        {IF_EQUAL, 0, 2, has('b') && !has('p') ? SYS_openat : NO_CALL},
        {LOAD, 0, 0, THIRD_ARGUMENT}, {IF_ANY, 1, 0, UNNAMED_FILE},
        {RETURN, 0, 0, ALLOW}, {RETURN, 0, 0, ASK},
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

static int is_under(const char *place, const char *top) {
    return !strncmp(place, top, strlen(top)) && place[strlen(top)] == '/';
}

/* What else is in view in a private /tmp is mounted read-only. */
static int is_inside(const char *link) {
    char place[sizeof folder] = "";
    if (readlink(link, place, sizeof place - 1) < 0) return 0;
    if (has('p') && (is_under(place, "/tmp") || is_under(place, "/dev/shm"))) return 1;
    return is_under(place, folder);
}

static int change_file(struct call *call) {
    uint64_t *arg = call->args;
    int file = call->number == SYS_chmod      ? open_theirs(call->pid, AT_FDCWD, arg[0], 0)
               : call->number == SYS_fchmod   ? open_theirs(call->pid, arg[0], 0, 0)
               : call->number == SYS_fchmodat ? open_theirs(call->pid, arg[0], arg[1], 0)
                                              : open_theirs(call->pid, arg[0], arg[1], arg[3]);
    if (file < 0) return errno;
    char own[64];
    struct timespec times[2];
    int error = 0;
    sprintf(own, "/proc/self/fd/%d", file);
    if (!is_inside(own))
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

static int copy_descriptor(pid_t thread, int descriptor) {
    char text[1024] = "", *line;
    sprintf(text, "/proc/%d/status", thread);
    int status = open(text, O_RDONLY), count = read(status, text, sizeof text - 1);
    close(status);
    if (count < 1 || !(line = strstr(text, "\nTgid:"))) return -1;
    int process = syscall(PIDFD_OPEN, atoi(line + strlen("\nTgid:")), 0);
    int copy = syscall(PIDFD_GETFD, process, descriptor, 0);
    close(process);
    return copy;
}

/* Only to a socket that lies where the command can write, and so is its own. */
static int connect_inside(struct call *call) {
    struct sockaddr_un own = {AF_UNIX};
    struct statvfs mounted;
    uint64_t path = call->args[1] + offsetof(struct sockaddr_un, sun_path);
    int file = open_theirs(call->pid, AT_FDCWD, path, 0), error = EACCES;
    if (file < 0) return errno;
    sprintf(own.sun_path, "/proc/self/fd/%d", file);
    if (is_inside(own.sun_path) && !fstatvfs(file, &mounted) && !(mounted.f_flag & ST_RDONLY)) {
        int theirs = copy_descriptor(call->pid, call->args[0]);
        alarm(1); /* A listener with a full queue would keep us waiting. */
        error = connect(theirs, (struct sockaddr *)&own, sizeof own) ? errno : 0;
        alarm(0), close(theirs);
    }
    close(file);
    return error;
}

/* tmpfile() asks for a file with no name in /tmp. It gets one in the command's folder. */
static void give_unnamed_file(struct call *call, struct answer *answer) {
    int mode = call->args[2] & (O_ACCMODE | O_APPEND | O_EXCL);
    int file = open(".", O_TMPFILE | mode, 0600);
    struct gift gift = {.id = call->id, .ours = file, .their_flags = call->args[2] & O_CLOEXEC};
    if (file < 0 || (answer->value = ioctl(LISTENER, _IOW('!', 3, struct gift), &gift)) < 0)
        answer->error = -errno;
    close(file);
}

/* Whether more calls can come. */
static int vet_call(void) {
    static int helpers;
    struct call call = {0};
    /* The listener also looks readable once all its processes have gone, and reading then blocks. */
    struct pollfd listener = {LISTENER, POLLIN};
    if (poll(&listener, 1, 0) < 1 || !(listener.revents & POLLIN))
        return !(listener.revents & POLLHUP);
    if (ioctl(LISTENER, _IOWR('!', 0, struct call), &call)) return 1;
    struct answer answer = {.id = call.id};
    pid_t target = call.args[0];
    if (call.number == SYS_clone) {
        answer.go_on = call.args[0] & CLONE_THREAD || !helpers;
        answer.error = answer.go_on ? 0 : -EAGAIN;
        helpers |= !(call.args[0] & CLONE_THREAD);
    } else if (call.number == SYS_openat)
        give_unnamed_file(&call, &answer);
    else if (call.number == SYS_connect)
        answer.error = -connect_inside(&call);
    else if (call.number != SYS_kill && call.number != SYS_tkill && call.number != SYS_tgkill)
        answer.error = -change_file(&call);
    else if (!target || target == -1 || getpgid(target < 0 ? -target : target) != group)
        answer.error = -ESRCH;
    else if (target < 0) /* It believes that it made a group, of which only the leader is known. */
        answer.error = kill(-target, call.args[1]) ? -errno : 0;
    else
        answer.go_on = 1;
    ioctl(LISTENER, _IOWR('!', 1, struct answer), &answer);
    return 1;
}
#else
static void adopt_orphans(pid_t parent) {}
static pid_t start_child(void) { return fork(); }
static void hand_over_calls(void) { errno = ENOSYS, die("this needs Linux"); }
static int vet_call(void) { return 0; }
#endif

int main(int argc, char **argv) {
    if (argc < 4) return 125;
    flags = argv[1];
    int vets = has('s') && has('t'), status = SIGKILL, ended = 0, other;
    sigset_t held, usual;
    struct sigaction action = {.sa_handler = wake};
    sigemptyset(&held), sigaddset(&held, SIGCHLD), sigaddset(&held, SIGTERM);
    sigprocmask(SIG_BLOCK, &held, &usual);
    sigaction(SIGCHLD, &action, NULL), sigaction(SIGTERM, &action, NULL);
    sigaction(SIGALRM, &action, NULL);
    sigdelset(&usual, SIGCHLD), sigdelset(&usual, SIGTERM); /* Whatever our parent had blocked. */
    adopt_orphans(atoi(argv[2]));
    if ((group = start_child()) < 0) die("fork");
    if (!group) {
        /* At a lower priority, so that a swarm of processes cannot starve whoever watches it. */
        if (setpgid(0, 0) || (nice(has('b') ? 5 : 0), sigprocmask(SIG_SETMASK, &usual, NULL))) die("setpgid");
        if (vets) hand_over_calls();
        execv(argv[3], argv + 3);
        die(argv[3]);
    }
    while (!ended && !told_to_end) {
        fd_set waiting;
        FD_ZERO(&waiting);
        if (vets) FD_SET(LISTENER, &waiting);
        if (pselect(LISTENER + 1, &waiting, NULL, NULL, NULL, &usual) > 0) vets = vet_call();
        /* Signals stay blocked if a call was waiting, so a stream of calls could hide them. */
        sigprocmask(SIG_SETMASK, &usual, NULL), sigprocmask(SIG_BLOCK, &held, NULL);
        for (pid_t pid; (pid = waitpid(-1, &other, WNOHANG)) > 0;)
            if (pid == group) status = other, ended = 1;
    }
    kill(-group, SIGKILL);
    while (waitpid(-group, NULL, 0) > 0) continue;
    if (WIFEXITED(status)) return WEXITSTATUS(status);
    /* We end as the command did, but leave no core file. */
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    signal(WTERMSIG(status), SIG_DFL), sigprocmask(SIG_SETMASK, &usual, NULL);
    raise(WTERMSIG(status));
    return 128 + WTERMSIG(status);
}
