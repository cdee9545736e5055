#include <stdio.h>
#include <stdlib.h>
#include <time.h>

int main(void) {
    srand(time(NULL));
    for (int runde = 1; runde <= 3; runde++) {
        int a = rand() % 20 + 1, b = rand() % 20 + 1, antwort;
        printf("Runde %d: %d %d %d %d ... ", runde, a, b, a + b, a + 2 * b);
        if (scanf("%d", &antwort) != 1) return 1;
        puts(antwort == 2 * a + 3 * b ? "Stimmt!" : "Leider daneben.");
    }
    return 0;
}
