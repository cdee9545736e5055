#include <stdio.h>
#include <stdlib.h>
#include <time.h>

static int fib(int n) { return n < 2 ? n : fib(n - 1) + fib(n - 2); }

int main(void) {
    srand(time(NULL));
    char line[32];
    int n = rand() % 18 + 3;
    printf("Press Enter to begin.");
    getchar();
    printf("At which place in the Fibonacci sequence is %d? ", fib(n));
    if (!fgets(line, sizeof line, stdin)) return 1;
    puts(atoi(line) == n ? "\033[32mBravo\033[0m" : "\033[31mBad luck\033[0m");
    return 0;
}
