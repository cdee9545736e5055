#include <stdio.h>
#include <unistd.h>

int main(void) {
    const int terms[] = {1, 1, 2, 3, 5};
    int score = 0;
    for (int k = 0; k < 5; k++) {
        int answer;
        printf("Question %d: which Fibonacci number stands there?\n", k + 1);
        if (scanf("%d", &answer) != 1) return 1;
        printf("Thinking... ");
        usleep(20000);
        puts(answer == terms[k] ? "Correct." : "Wrong.");
        score += answer == terms[k];
    }
    printf("Score: %d\nPress Enter to leave.", score);
    while (getchar() != '\n') {}
    getchar();
    return 0;
}
