#include <stdio.h>
#include <string.h>

int main(void) {
    char a[101], b[101];
    int digits[201] = {0}, top = 0;
    if (scanf("%100s %100s", a, b) != 2) return 1;
    int m = strlen(a), n = strlen(b);
    for (int i = 0; i < m; i++)
        for (int j = 0; j < n; j++) digits[i + j] += (a[m - 1 - i] - '0') * (b[n - 1 - j] - '0');
    for (int i = 0; i < m + n; i++) {
        digits[i + 1] += digits[i] / 10;
        if (digits[i] %= 10) top = i;
    }
    for (; top >= 0; top--) putchar('0' + digits[top]);
    putchar('\n');
    return 0;
}
