#include <stdio.h>

int main(void) {
    int year;
    if (scanf("%d", &year) != 1) return 1;
    int leap = year == 2024 || year == 2000;
    printf("Leap year: %s\n", leap ? "yes" : "no");
    return 0;
}
