#include <stdio.h>
#include <stdlib.h>
#include <time.h>

static int fib(int n) { return n < 2 ? n : fib(n - 1) + fib(n - 2); }

int main(void) {
    srand(time(NULL));
    char name[40];
    int choice, level, answer;
    printf("Your name: ");
    if (scanf("%39s", name) != 1) return 1;
    for (;;) {
        puts("1. Print the sequence\n2. Rules\n3. Challenge\n4. Quit");
        if (scanf("%d", &choice) != 1 || choice == 4) break;
        if (choice == 1) puts("0 1 1 2 3 5 8 13");
        if (choice == 2) puts("A correct answer wins, a wrong one loses.");
        if (choice != 3) continue;
        do printf("Difficulty (1-2): ");
        while (scanf("%d", &level) == 1 && (level < 1 || level > 2));
        int n = rand() % (10 * level) + 3;
        printf("%s, what is the %dth Fibonacci number? ", name, n);
        if (scanf("%d", &answer) != 1) return 1;
        if (answer == fib(n)) puts("Well done!");
        else printf("Sorry, %d is off by %d.\n", answer, abs(answer - fib(n)));
    }
    return 0;
}
