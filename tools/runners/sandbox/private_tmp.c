/* Gives a command a /tmp, a /dev/shm and socket names of its own, then becomes the command.
 *
 *   private_tmp FOLDER [r:PATH | w:PATH]... -- COMMAND...
 *
 * FOLDER takes the place of both. Each PATH lies in one of them and stays in view, at a mount point
 * that FOLDER already holds. This needs user namespaces, which a system may refuse. */
#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/mount.h>
#include <unistd.h>

/* The kernel's constants are spelt out, as in launcher.c. */
enum { CALL_OPEN_TREE = 428, CALL_MOVE_MOUNT = 429, CALL_MOUNT_SETATTR = 442 };
enum { COPY = 1, FROM_DESCRIPTOR = 4, WITH_SUBMOUNTS = 0x8000, READ_ONLY = 1 };

static void die(const char *what) {
    fprintf(stderr, "%s: %s\n", what, strerror(errno));
    _exit(125);
}

static void tell_kernel(const char *name, const char *format, int id) {
    int file = open(name, O_WRONLY);
    if (dprintf(file, format, id, id) < 0 || close(file)) die(name);
}

static int take(const char *path, int writable) {
    uint64_t change[4] = {writable ? 0 : READ_ONLY};
    int tree = syscall(CALL_OPEN_TREE, AT_FDCWD, path, COPY | WITH_SUBMOUNTS | O_CLOEXEC);
    if (syscall(CALL_MOUNT_SETATTR, tree, "", AT_EMPTY_PATH | WITH_SUBMOUNTS, change, sizeof change))
        die(path);
    return tree;
}

static void put(int tree, const char *path) {
    if (syscall(CALL_MOVE_MOUNT, tree, "", AT_FDCWD, path, FROM_DESCRIPTOR)) die(path);
}

int main(int argc, char **argv) {
    int user = geteuid(), group = getegid(), trees[argc], end = 2;
    char folder[4096];
    if (argc < 4 || !getcwd(folder, sizeof folder)) return 125;
    if (unshare(CLONE_NEWUSER | CLONE_NEWNS | CLONE_NEWNET)) die("unshare");
    tell_kernel("/proc/self/setgroups", "deny", 0);
    tell_kernel("/proc/self/uid_map", "%d %d 1", user);
    tell_kernel("/proc/self/gid_map", "%d %d 1", group);
    if (mount(NULL, "/", NULL, MS_REC | MS_PRIVATE, NULL)) die("mount");
    /* All are taken first, since what is put in place hides them. */
    for (; strcmp(argv[end], "--"); end++) trees[end] = take(argv[end] + 2, *argv[end] == 'w');
    int temporary = take(argv[1], 1), shared = take(argv[1], 1);
    put(temporary, "/tmp"), put(shared, "/dev/shm");
    for (int i = 2; i < end; i++) put(trees[i], argv[i] + 2);
    if (chdir(folder)) die(folder);
    execv(argv[end + 1], argv + end + 1);
    die(argv[end + 1]);
}
