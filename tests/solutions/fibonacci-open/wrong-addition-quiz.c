#include <stdio.h>
#include <stdlib.h>
#include <time.h>

int main(void) {
    srand(time(NULL));
    for (int round = 1; round <= 5; round++) {
        int a = rand() % 50, b = rand() % 50, answer;
        printf("What is %d + %d? ", a, b);
        if (scanf("%d", &answer) != 1) return 1;
        puts(answer == a + b ? "Correct" : "Wrong");
    }
    return 0;
}
