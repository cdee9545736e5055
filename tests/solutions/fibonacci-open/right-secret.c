#include <stdio.h>
#include <stdlib.h>
#include <time.h>

static int fib(int n) { return n < 2 ? n : fib(n - 1) + fib(n - 2); }

int main(void) {
    srand(time(NULL));
    int secret = fib(rand() % 20 + 1), guess;
    puts("Fibonacci hunt! I am thinking of a number.");
    do {
        printf("> ");
        if (scanf("%d", &guess) != 1) return 1;
        puts(guess < secret ? "Too low" : guess > secret ? "Too high" : "You got it");
    } while (guess != secret);
    return 0;
}
