#include <stdio.h>
#include "../src/maths.h"
static int count, failures;
#define check(c) (failures += !(c), printf("%sok %d - %s\n", c ? "" : "not ", ++count, #c))
int main(void) {
    puts("1..3");
    check(half(8) == 4);
    check(twice(1) == 2);
    check(twice(4) == 8);
    return failures > 0;
}
