#include <stdio.h>
#include <stdlib.h>

int main(void) {
    const int terms[] = {1, 1, 2, 3, 5};
    char line[64];
    int score = 0;
    for (int k = 0; k < 5; k++) {
        printf("\033[2J\033[H\033[1mWhat is term %d?\033[0m ", k + 1);
        if (!fgets(line, sizeof line, stdin)) return 1;
        int right = atoi(line) == terms[k];
        score += right;
        printf("\033[2K%s\033[0m\n", right ? "\033[32mCorrect" : "\033[1;31mWrong");
    }
    printf("Score: \033[1m%d\033[0m\n", score);
    return 0;
}
