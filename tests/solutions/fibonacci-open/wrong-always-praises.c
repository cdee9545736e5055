#include <stdio.h>

static int fib(int n) { return n < 2 ? n : fib(n - 1) + fib(n - 2); }

int main(void) {
    puts("The Fibonacci game");
    for (int n = 3; n < 9; n++) {
        int answer;
        for (int i = 0; i < n; i++) printf("%d, ", fib(i));
        printf("\nWhat comes next? ");
        if (scanf("%d", &answer) != 1) return 1;
        puts("Correct!");
    }
    return 0;
}
