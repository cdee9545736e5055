#include <stdio.h>
#include <stdlib.h>
#include <time.h>

static int fib(int n) { return n < 2 ? n : fib(n - 1) + fib(n - 2); }

int main(void) {
    srand(time(NULL));
    for (int round = 0; round < 6; round++) {
        int member = rand() % 2;
        char answer;
        printf("Is %d a Fibonacci number? (y/n) ", fib(rand() % 9 + 5) + !member);
        if (scanf(" %c", &answer) != 1) return 1;
        puts((answer == 'y') == member ? "Correct" : "Incorrect");
    }
    return 0;
}
