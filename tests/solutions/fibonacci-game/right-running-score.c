#include <stdio.h>

static int fibonacci(int n) { return n < 3 ? 1 : fibonacci(n - 1) + fibonacci(n - 2); }

int main(void) {
    int score = 0;
    for (int k = 1; k <= 5; k++) {
        int answer;
        printf("F(%d) = ", k);
        if (scanf("%d", &answer) != 1) return 1;
        score += answer == fibonacci(k);
        printf("%s\n", answer == fibonacci(k) ? "Correct" : "Wrong");
        printf("Score: %d (Correct: %d, Wrong: %d)\n", score, score, k - score);
    }
    return 0;
}
