#include <stdio.h>

int main(void) {
    char word[101];
    if (scanf("%100s", word) != 1) return 1;
    for (int start = 0, end = 0; word[start]; start = end) {
        while (word[end] == word[start]) end++;
        printf("%c%d", word[start], end - start);
    }
    putchar('\n');
    return 0;
}
