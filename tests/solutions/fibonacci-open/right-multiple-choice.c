#include <stdio.h>
#include <stdlib.h>
#include <time.h>

static int fib(int n) { return n < 2 ? n : fib(n - 1) + fib(n - 2); }

int main(void) {
    srand(time(NULL));
    int n = rand() % 10 + 5, place = rand() % 4;
    char answer;
    printf("Which Fibonacci number comes after %d and %d?\n", fib(n - 2), fib(n - 1));
    for (int i = 0; i < 4; i++) printf("%c) %d\n", 'A' + i, fib(n) + i - place);
    printf("Your choice: ");
    if (scanf(" %c", &answer) != 1) return 1;
    puts(answer == 'A' + place ? "Correct" : "Wrong");
    return 0;
}
