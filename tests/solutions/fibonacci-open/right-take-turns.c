#include <stdio.h>

static int fib(int n) { return n < 2 ? n : fib(n - 1) + fib(n - 2); }

int main(void) {
    int answer;
    puts("We count in Fibonacci numbers, in turns. Example: 1, 1, 2, 3, 5, 8");
    for (int n = 1; n < 20; n += 2) {
        printf("Me: %d\nYou: ", fib(n));
        if (scanf("%d", &answer) != 1) return 1;
        if (answer != fib(n + 1)) return puts("Game over") < 0;
    }
    return 0;
}
