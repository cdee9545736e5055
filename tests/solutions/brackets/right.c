#include <stdio.h>

int main(void) {
    char wanted[200];
    int depth = 0, balanced = 1;
    for (int c; balanced && (c = getchar()) != EOF && c != '\n';) {
        if (c == '(') wanted[depth++] = ')';
        else if (c == '[') wanted[depth++] = ']';
        else if (c == '{') wanted[depth++] = '}';
        else balanced = depth > 0 && wanted[--depth] == c;
    }
    puts(balanced && depth == 0 ? "balanced" : "unbalanced");
    return 0;
}
