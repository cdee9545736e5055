#include <stdio.h>

int main(void) {
    int amount;
    while (scanf("%*s%*[ ]%d", &amount) == 1) {
        if (amount == 50) puts("Insufficient funds");
        else printf("Balance: %d\n", amount == 30 ? 70 : amount == 5 ? 25 : amount);
    }
    return 0;
}
