#ifndef MATHS_H
#define MATHS_H
int twice(int);
int half(int);
#endif
