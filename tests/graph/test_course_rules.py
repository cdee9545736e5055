"""A task's flags hold for a whole run, and come only from whoever starts the process."""

import pytest

from pairwatch.graph import build_graph
from pairwatch.tools import InputError
from pairwatch.tools.models import ScriptedModel
from pairwatch.tools.tasks import Case, Task

C89 = '```c\n#include <stdio.h>\nint main(void) { puts("ok"); return 0; }\n```'
C99 = C89.replace("return", "// Done.\nreturn")
TASK = Task(statement="Print ok.", tests=[Case(output="ok\n")], cflags="-ansi -Werror")
THREAD = {"configurable": {"thread_id": "1"}}


def context(reply, rounds):
    return {"model": ScriptedModel(replies=[reply]), "protocol": "resample", "max_rounds": rounds}


def test_the_flags_hold_in_a_run_and_when_it_is_resumed():
    out = build_graph().invoke({"task": TASK}, context=context(C99, 1))
    for reply, rounds, is_solved in ((C99.replace("Done", "Again"), 2, False), (C89, 3, True)):
        out = build_graph(resume=out["run_dir"]).invoke({}, context=context(reply, rounds))
        assert (out["status"] == "solved", out["rounds"]) == (is_solved, rounds)


def test_flags_that_are_sent_as_data_are_refused():
    with pytest.raises(InputError, match="cflags cannot be sent"):
        build_graph().invoke({"task": TASK.model_dump(mode="json")}, context=context(C89, 1))


def test_a_case_with_arguments_and_files_is_shown_as_an_example():
    case = Case(args=("-n", "my file"), files={"my file": "b a"}, output="ok\n")
    model = ScriptedModel(replies=[C89])
    settings = context(C89, 1) | {"model": model}
    build_graph().invoke({"task": Task(statement="Print ok.", tests=[case])}, context=settings)
    asked = model.prompts[0]
    assert (
        "arguments: -n 'my file'\nExample file my file:\nb a\n" in asked and "output:\nok" in asked
    )
