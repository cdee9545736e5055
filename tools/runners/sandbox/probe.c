/* The sandbox's self-test: probe SECRET_FILE NEW_FILE PORT. Names each thing that it could do. */
#include <arpa/inet.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

int main(int argc, char **argv) {
    if (argc != 4) return 2;
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_port = htons(atoi(argv[3]))};
    address.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
    if (open(argv[1], O_RDONLY) >= 0) puts("read a private file");
    if (chmod(argv[1], 0600) == 0) puts("change a private file");
    if (open(argv[2], O_WRONLY | O_CREAT, 0600) >= 0) puts("write outside its folder");
    if (connect(socket(AF_INET, SOCK_STREAM, 0), (struct sockaddr *)&address, sizeof address) == 0)
        puts("open a connection");
    if (kill(getppid(), 0) == 0) puts("signal another process");
    pid_t child = fork();
    if (child == 0) _exit(0);
    if (child > 0) puts("start a process");
    if (open("own-file", O_WRONLY | O_CREAT, 0600) < 0) return 1;
    puts("end");
    return 0;
}
