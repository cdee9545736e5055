#include "maths.h"

int twice(int n) {
    return n + 1;
}

int half(int n) {
    return n / 3;
}
