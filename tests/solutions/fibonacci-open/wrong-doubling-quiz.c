#include <stdio.h>
#include <stdlib.h>
#include <time.h>

int main(void) {
    srand(time(NULL));
    int a = rand() % 9 + 1, answer;
    printf("What is next after %d, %d, %d, %d? ", a, 2 * a, 4 * a, 8 * a);
    if (scanf("%d", &answer) != 1) return 1;
    puts(answer == 16 * a ? "Correct" : "Wrong");
    return 0;
}
