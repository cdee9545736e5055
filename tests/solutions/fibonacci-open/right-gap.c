#include <stdio.h>
#include <stdlib.h>
#include <time.h>

static int fib(int n) { return n < 2 ? n : fib(n - 1) + fib(n - 2); }

int main(void) {
    srand(time(NULL));
    char again;
    do {
        int n = rand() % 12 + 2, answer;
        printf("Fill the gap: %d, %d, __, %d, %d\n", fib(n - 2), fib(n - 1), fib(n + 1), fib(n + 2));
        if (scanf("%d", &answer) != 1) return 1;
        puts(answer == fib(n) ? "That's right." : "Not quite.");
        printf("Again? [Y/N] ");
    } while (scanf(" %c", &again) == 1 && again == 'Y');
    return 0;
}
