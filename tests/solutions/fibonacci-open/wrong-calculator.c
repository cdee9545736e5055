#include <stdio.h>

static int fib(int n) { return n < 2 ? n : fib(n - 1) + fib(n - 2); }

int main(void) {
    for (int choice, n; puts("Fibonacci game\n1. Play\n0. Exit"), scanf("%d", &choice) == 1 && choice;) {
        if (choice != 1) continue;
        printf("Which Fibonacci number? ");
        if (scanf("%d", &n) != 1) return 1;
        if (n < 0 || n > 30) puts("Sorry, that is out of range.");
        else if (n == 0) puts("The sequence starts with 0.");
        else printf("It is %d.\n", fib(n));
    }
    return 0;
}
