#include <stdio.h>

int main(void) {
    const int terms[] = {1, 1, 2, 3, 5};
    int score = 0;
    puts("*** FIBONACCI QUIZ ***\nI say Correct or Wrong after each of 5 answers. Score: 0 so far.");
    for (int k = 0; k < 5; k++) {
        int answer;
        printf("\n[Round %d/5] Term %d > ", k + 1, k + 1);
        if (scanf("%d", &answer) != 1) return 1;
        if (answer == terms[k]) printf("Correct! Well done.\n"), score++;
        else printf("Wrong! Correct answer: %d. Hint: add the last two.\n", terms[k]);
    }
    printf("\nGame over. Final Score: %d out of 5\n", score);
    return 0;
}
