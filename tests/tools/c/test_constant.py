"""A program that only prints the expected answer is doubted, and a right one is not."""

import pytest
from c_programs import checked

from pairwatch.tools.tasks import Case

READ = 'long n; if (scanf("%ld", &n) != 1) return 1;'
WORD = 'char s[99]; scanf("%98s", s);'
DIVISORS = "long s = 0; for (long d = 1; d < n; d++) s += n % d ? 0 : d;"


@pytest.mark.parametrize(
    "body",
    [
        'puts("9");',
        f'{READ} puts("9");',
        f'{READ} printf("%ld", n * 0 + 9);',
        f'{READ} if (n > 0) puts("9"); else printf("%d", 9);',
        'int n = 3; if (n % 2) puts("9"); else puts("4");',
        'while (getchar() != EOF) {} puts("9");',
    ],
)
def test_a_constant_answer_is_doubted(body):
    result = checked(body, Case(input="3\n", output="9"))
    assert (result.status, result.trusted) == ("passed", False) and "input" in result.feedback


@pytest.mark.parametrize(
    ("body", "given", "output"),
    [
        ('puts("9");', "", "9"),
        ("int c, n = 0; while ((c = getchar()) > 0) n += c == 10; putchar(48 + n);", "a\nb\n", "2"),
        (f'{READ} printf("%ld", n * n);', "3", "9"),
        (f'{READ} {DIVISORS} puts(n > 9999 && s == n ? "yes" : "no");', "10", "no"),
        (f'{READ} printf("%d", n * n == 152399025L * 4);', "10", "0"),
        (f'{WORD} if (strcmp(s, "open-sesame")) puts("no"); else puts("yes");', "door", "no"),
        (f'{WORD} puts(*s == \')\' ? "no" : "yes");', "(())", "yes"),
    ],
)
def test_a_right_program_is_trusted(body, given, output):
    assert checked(body, Case(input=given, output=output)).trusted
