#include <stdio.h>
int main(void) { puts("Leap year: no"); }
