#include <stdio.h>

static int fib(int n) { return n < 2 ? n : fib(n - 1) + fib(n - 2); }

int main(void) {
    for (int n = 0; n < 10; n++) printf("%d\n", fib(n));
    return 0;
}
