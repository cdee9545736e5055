# Marks one student's folder as a teacher's own script would, and prints the name and the mark.
# $1 is the folder. CC, FLAGS, SANITIZE, TASK and WORK come from the environment.
program=$WORK/${1##*/} passed=0
ulimit -t 10
if $CC "$1"/*.c $FLAGS -o "$program" -lm -lpthread &&
    { [ -z "$SANITIZE" ] || $CC "$1"/*.c $FLAGS $SANITIZE -o "$program.sanitized" -lm -lpthread; }
then
    for input in "$TASK"/*.in; do
        is_right=1
        for build in "$program" ${SANITIZE:+"$program.sanitized"}; do
            "$build" <"$input" >"$program.out" && diff -q "$program.out" "${input%.in}.out" >&2 ||
                is_right=0
        done
        passed=$((passed + is_right))
    done
fi 2>/dev/null
echo "${1##*/} $passed"
