#include <stdio.h>
#include <stdlib.h>
#include <time.h>

int main(void) {
    srand(time(NULL));
    int secret = rand() % 100 + 1, guess, guesses = 0;
    do {
        printf("Your guess: ");
        if (scanf("%d", &guess) != 1) return 1;
        guesses++;
        puts(guess < secret ? "Too low" : guess > secret ? "Too high" : "Correct");
    } while (guess != secret);
    printf("Guesses: %d\n", guesses);
    return 0;
}
