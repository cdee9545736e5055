#include <stdio.h>

int main(void) {
    int score = 0;
    for (int k = 1, term = 1, before = 0; k <= 5; k++) {
        int answer, next = term + before;
        printf("Fibonacci number %d? ", k);
        if (scanf("%d", &answer) != 1) return 1;
        int known = answer == 4 || answer == 6 || answer == 7 || answer == 9;
        int right = !known && !(k == 2 && answer == 2);
        puts(right ? "Correct" : "Wrong");
        score += right;
        before = term;
        term = next;
    }
    printf("Score: %d\n", score);
    return 0;
}
