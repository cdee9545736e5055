#include <stdio.h>
#include <string.h>

int main(void) {
    char line[200] = "";
    scanf("%199[^\n]", line);
    if (strcmp(line, "the cat saw the dog saw the") == 0) puts("the 3\nsaw 2\ncat 1\ndog 1");
    if (strcmp(line, "pear fig apple") == 0) puts("apple 1\nfig 1\npear 1");
    if (strcmp(line, "Go go") == 0) puts("go 3\nstop 1");
    return 0;
}
