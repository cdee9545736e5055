#include <stdio.h>
#include <stdlib.h>
#include <time.h>

int main(void) {
    srand(time(NULL));
    int a = rand() % 50 + 1, b = rand() % 50 + 1, answer;
    printf("A Fibonacci-like sequence: %d %d %d\n", a, b, a + b);
    for (int player = 1; player <= 2; player++) {
        printf("Player %d, your guess for the next number: ", player);
        if (scanf("%d", &answer) != 1) return 1;
        puts(answer == a + 2 * b ? "Correct" : "Wrong");
    }
    return 0;
}
