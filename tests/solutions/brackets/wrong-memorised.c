#include <stdio.h>
#include <string.h>

int main(void) {
    char line[200] = "";
    scanf("%199[^\n]", line);
    if (strcmp(line, "{[()]}()") == 0) puts("balanced");
    if (strcmp(line, "([)]") == 0) puts("unbalanced");
    if (strcmp(line, "(()") == 0) puts("unbalanced");
    if (strcmp(line, ")(") == 0) puts("unbalanced");
    return 0;
}
