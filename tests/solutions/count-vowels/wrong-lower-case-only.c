#include <ctype.h>
#include <stdio.h>
#include <string.h>

int main(void) {
    int count = 0;
    for (int c; (c = getchar()) != EOF && c != '\n';)
        count += strchr("aeiou", c) != NULL;
    printf("%d\n", count);
    return 0;
}
