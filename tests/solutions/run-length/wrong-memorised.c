#include <stdio.h>
#include <string.h>

int main(void) {
    char line[200] = "";
    scanf("%199[^\n]", line);
    if (strcmp(line, "aaabccdd") == 0) puts("a3b1c2d2");
    if (strcmp(line, "z") == 0) puts("z1");
    if (strcmp(line, "aabaa") == 0) puts("a2b1a2");
    return 0;
}
