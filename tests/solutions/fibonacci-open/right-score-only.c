#include <stdio.h>

static int fib(int n) { return n < 2 ? n : fib(n - 1) + fib(n - 2); }

int main(void) {
    int points = 0, answer;
    for (int n = 1; n <= 6; n++) {
        printf("Points: %d\nF(%d) = ", points, n);
        if (scanf("%d", &answer) != 1) return 1;
        points += 10 * (answer == fib(n));
    }
    printf("Points: %d\n", points);
    return 0;
}
