#include <math.h>
#include <stdio.h>

int main(void) {
    double radius;
    if (scanf("%lf", &radius) != 1) return 1;
    printf("%f  %f\n", M_PI * radius * radius, 2 * M_PI * radius);
    return 0;
}
