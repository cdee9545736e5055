#include <stdio.h>

static int fib(int n) { return n < 2 ? n : fib(n - 1) + fib(n - 2); }

int main(void) {
    int number, n = 0;
    printf("Enter a Fibonacci number: ");
    if (scanf("%d", &number) != 1) return 1;
    while (n < 25 && fib(n) < number) n++;
    printf("%d is %sa Fibonacci number.\n", number, fib(n) == number ? "" : "not ");
    return 0;
}
