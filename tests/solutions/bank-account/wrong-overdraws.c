#include <stdio.h>
#include <string.h>

int main(void) {
    char command[16];
    int balance = 0, amount;
    while (scanf("%15s", command) == 1 && strcmp(command, "quit") != 0) {
        if (scanf("%d", &amount) != 1) return 1;
        if (strcmp(command, "deposit") == 0) printf("Balance: %d\n", balance += amount);
        else printf("Balance: %d\n", balance -= amount);
    }
    return 0;
}
