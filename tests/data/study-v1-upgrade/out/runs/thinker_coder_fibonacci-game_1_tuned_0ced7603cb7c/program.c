#include <stdio.h>

int main(void) {
    int score = 0;
    for (int k = 1, term = 1, before = 0; k <= 5; k++) {
        int answer, next = term + before;
        printf("Fibonacci number %d? ", k);
        if (scanf("%d", &answer) != 1) return 1;
        puts(answer == term ? "Correct" : "Wrong");
        score += answer == term;
        before = term;
        term = next;
    }
    printf("Score: %d\n", score);
    return 0;
}
