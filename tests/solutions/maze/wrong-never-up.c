#include <stdio.h>

int main(void) {
    static char maze[52][53];
    static struct { int row, column, steps; } queue[2500];
    int rows, columns, used = 0;
    if (scanf("%d %d", &rows, &columns) != 2) return 1;
    for (int row = 1; row <= rows; row++) {
        if (scanf("%50s", maze[row] + 1) != 1) return 1;
        for (int column = 1; column <= columns; column++)
            if (maze[row][column] == 'S') queue[0].row = row, queue[0].column = column, used = 1;
    }
    for (int at = 0; at < used; at++) {
        for (int way = 0; way < 4; way++) {
            int row = queue[at].row + (way == 0);
            int column = queue[at].column + (way == 2) - (way == 3);
            if (maze[row][column] == 'E') return printf("%d\n", queue[at].steps + 1) < 0;
            if (maze[row][column] != '.') continue;
            maze[row][column] = '#';
            queue[used].row = row;
            queue[used].column = column;
            queue[used++].steps = queue[at].steps + 1;
        }
    }
    puts("-1");
    return 0;
}
