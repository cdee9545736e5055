#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct entry {
    char word[31];
    int count;
};

static int by_count(const void *left, const void *right) {
    const struct entry *a = left, *b = right;
    return a->count != b->count ? b->count - a->count : strcmp(a->word, b->word);
}

int main(void) {
    static struct entry entries[1000];
    int used = 0;
    for (char word[31]; scanf("%30s", word) == 1;) {
        for (char *c = word; *c; c++) *c = tolower(*c);
        int at = 0;
        while (at < used && strcmp(entries[at].word, word) != 0) at++;
        if (at == used) strcpy(entries[used++].word, word);
        entries[at].count++;
    }
    qsort(entries, used, sizeof *entries, by_count);
    for (int i = 0; i < used; i++) printf("%s %d\n", entries[i].word, entries[i].count);
    return 0;
}
