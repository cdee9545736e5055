#include <math.h>
#include <stdio.h>

int main(void) {
    int radius;
    if (scanf("%d", &radius) != 1) return 1;
    printf("%.2f %.2f\n", M_PI * radius * radius, 2 * M_PI * radius);
    return 0;
}
