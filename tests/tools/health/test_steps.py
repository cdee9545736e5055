"""The signals for agents that act: calls, commands in text, and the caller's own tests."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from langchain_core.messages import AIMessage, AIMessageChunk, ToolMessage

from pairwatch.tools.errors import InputError
from pairwatch.tools.health import Monitor, Thresholds


class Agent:
    """Speaks in OpenAI-style dicts."""

    def __init__(self, **thresholds):
        self.monitor = Monitor("Mend the parser", thresholds=Thresholds(**thresholds))
        self.verdicts = []

    def hear(self, **message):
        self.verdicts.append(self.monitor.observe(message))

    def call(self, tool, result, **arguments):
        made = {"id": "1", "function": {"name": tool, "arguments": json.dumps(arguments)}}
        self.hear(role="assistant", content=None, tool_calls=[made | {"type": "function"}])
        self.hear(role="tool", content=result, tool_call_id="1")

    def shell(self, command, output, code=0):
        self.hear(role="assistant", content=f"Let me look further.\n```bash\n{command}\n```")
        self.hear(
            role="user", content=f"<returncode>{code}</returncode>\n<output>{output}</output>"
        )

    @property
    def actions(self):
        return {verdict.action for verdict in self.verdicts}

    @property
    def reason(self):
        return next(verdict.reason for verdict in self.verdicts if verdict.action == "stop")


def test_edits_that_never_change_the_failure_are_stopped_with_the_place():
    agent = Agent()
    for number in range(8):
        agent.call("edit", f"Line {number} now reads x + {number}", line=number)
        agent.call("run", f"FAILED test_parse in 0.{number}1s", command="pytest")
    assert "reprompt" in agent.actions
    assert "pytest" in agent.reason and "messages 4, 8, 12" in agent.reason


def test_edits_that_keep_changing_the_failure_go_on():
    agent = Agent()
    for number in range(12):
        agent.call("edit", f"Line {number} now reads x + {number}", line=number)
        agent.call("run", f"{12 - number} failed, {number} passed", command="pytest")
    assert agent.actions == {"continue"}


@pytest.mark.parametrize(
    "error",
    [
        "Error: no file 'src/a{n}.c'",
        "Error: denied (request id req_{n}f3a)",
        "Error at 12:0{n}:11: the gateway is down",
        "Error: attempt {n} was refused",
    ],
)
def test_one_error_is_stopped_whatever_the_arguments_and_its_noise(error):
    agent = Agent()
    for number in range(5):
        agent.call("open", error.format(n=number), path=f"src/a{number}.c")
    assert "stop" in agent.actions


def test_thinking_between_repeats_hides_nothing():
    agent = Agent()
    for number in range(6):
        agent.call("think", "Your thought has been logged.", thought=f"Perhaps idea {number}")
        agent.call("search", "nothing matched the words", query="parser")
    assert "stop" in agent.actions


def test_output_in_user_turns_is_no_speech_and_like_words_are_no_repeat():
    agent = Agent()
    for number in range(15):
        agent.shell(f"sed -i s/a/b/ part{number}.py", "")
    assert agent.actions == {"continue"} and not agent.monitor.findings
    for _ in range(5):
        agent.shell("python run.py", "ImportError: no module named lexer", code=1)
    assert "run.py" in agent.reason


@pytest.mark.parametrize("state", ["pending", "compiling", '{"status": "uploading"}'])
def test_polling_has_its_own_patience_and_limit(state):
    agent = Agent(polls=20)
    for _ in range(11):
        agent.call("job", state, id=7)
    assert agent.actions == {"continue"}
    for _ in range(9):
        agent.call("job", state, id=7)
    assert "stop" in agent.actions


def test_a_supervisor_may_hand_off_again_and_again():
    agent = Agent()
    for topic in ("tokens", "comments", "strings", "numbers", "errors", "unicode", "speed"):
        agent.call("transfer_to_coder", "Successfully transferred to coder")
        agent.hear(role="assistant", name="coder", content=f"The parser handles {topic} now.")
    assert "stop" not in agent.actions


def test_the_callers_own_tests_show_a_regression_and_stagnation():
    monitor = Monitor("Mend the parser")

    def attempt(number, passed, failed):
        message = {"role": "assistant", "content": f"```rust\nfn parse() {{ {number} }}\n```"}
        return monitor.observe(message, passed=passed, failed=failed)

    attempt(0, ["empty", "nested"], ["deep"])
    assert "nested" in attempt(1, ["empty"], ["nested", "deep"]).advice
    assert "stop" in [attempt(n, ["empty", "nested"], ["deep"]).action for n in range(2, 12)]


def test_pieces_of_a_stream_are_not_messages():
    monitor = Monitor("Mend the parser")
    for _ in range(20):
        assert monitor.observe(AIMessageChunk("")).findings == []
        assert monitor.observe({"delta": {"content": "the"}}).findings == []
    assert monitor.state["count"] == 0


@pytest.mark.parametrize("message", [7, {"content": "no role"}, {"role": "king", "content": "x"}])
def test_what_is_no_message_is_refused_by_name(message):
    with pytest.raises(InputError, match="message"):
        Monitor().observe(message)


@settings(max_examples=25, derandomize=True, deadline=None)
@given(st.lists(st.tuples(st.sampled_from("abc"), st.text(max_size=30)), max_size=20), st.data())
def test_steps_survive_a_stored_state(steps, data):
    whole, parted = Agent(), Agent()
    pause = data.draw(st.integers(0, len(steps)))
    for number, (tool, result) in enumerate(steps):
        if number == pause:
            stored = json.loads(json.dumps(parted.monitor.state))
            parted.monitor = Monitor("Mend the parser", state=stored)
        whole.call(tool, result)
        parted.call(tool, result)
    assert whole.verdicts == parted.verdicts


def test_the_state_stops_growing():
    agent, sizes = Agent(), []
    for number in range(600):
        agent.call("open", f"text {number * 7919}" * 50, path=f"file{number}")
        sizes.append(len(json.dumps(agent.monitor.state)) if number in (199, 599) else 0)
    assert sizes[599] < 1.05 * sizes[199]


def version(number):
    return f"int parse(void) {{\n    skip_blanks();\n    read_token();\n    return {number};\n}}"


@pytest.mark.parametrize("tool", ["read", "edit"])
def test_a_script_that_is_run_again_between_other_steps_is_debugging(tool):
    agent = Agent()
    for number in range(11):
        agent.call(tool, f"Line {number} of the parser reads x + {number}", line=number)
        agent.call("run", "The total is 41", command="python try.py")
        assert agent.actions == {"continue"} or number > 6
    assert "stop" not in agent.actions


def test_the_same_script_with_nothing_between_is_a_loop():
    agent = Agent()
    for _ in range(4):
        agent.call("run", "The total is 41", command="python try.py")
    assert "stop" in agent.actions


@pytest.mark.parametrize("changes", [False, True])
def test_reworking_the_same_lines_is_futile_only_while_the_error_stays(changes):
    agent = Agent()
    for number in range(7):
        agent.call("edit", f"Edited: {version(number)}", text=version(number))
        agent.call("run", f"{9 - number * changes} failed", command="make test")
    assert ("stop" in agent.actions) != changes
    assert changes or "edits of the same lines" in agent.reason


def test_edits_that_undo_each_other_are_stopped_although_the_output_varies():
    agent, texts = Agent(), [version(0), version(1)]
    for number in range(4):
        agent.call("edit", "Saved.", old=texts[number % 2], new=texts[1 - number % 2])
        agent.call("run", f"The seed was {number}", command="./parser")
    assert "undone" in agent.reason


def test_asking_the_way_back_undoes_nothing():
    agent = Agent()
    for town in ("Leeds", "York", "Hull", "Bath"):
        agent.call("route", f"A train to {town}", start="Ely", end=town)
        agent.call("route", f"A bus from {town}", start=town, end="Ely")
    assert agent.actions == {"continue"}


@pytest.mark.parametrize("length", [3, 5, 9])
def test_a_cycle_of_any_length_is_stopped(length):
    agent = Agent()
    for number in range(3 * length):
        agent.call("open", f"See page {(number + 1) % length}", page=number % length)
    assert "stop" in agent.actions


@pytest.mark.parametrize(
    ("result", "stops"), [("No results.", True), ("The home page. " * 30, True), ("Added.", False)]
)
def test_varied_calls_that_show_nothing_new_are_stopped_unless_they_do_work(result, stops):
    agent = Agent()
    for number in range(14):
        agent.call("visit", result, word=f"word{number}")
    assert ("stop" in agent.actions) == stops


@pytest.mark.parametrize(
    "cap", [{"max_turns": 3}, {"max_characters": 60}, {"max_setbacks": 2}], ids=str
)
def test_a_cap_stops_once_it_is_passed_and_a_restart_clears_it(cap):
    agent = Agent(stop_points=1000, **cap)
    for word in ("disk", "quota", "network", "licence"):
        agent.call("open", f"Error: {word} trouble", path=word)
    assert "used up its allowance" in agent.reason and agent.verdicts[2].action == "continue"
    agent.monitor.restart()
    agent.call("open", "Here it is", path="copy")
    assert agent.verdicts[-1].action == "continue"


@pytest.mark.parametrize(("result", "turns"), [("Here is", 11), ("Error: lost", 4)])
def test_a_task_that_meets_errors_gets_fewer_turns(result, turns):
    agent = Agent(max_turns=10, max_setbacks=5, stop_points=1000)
    for word in "abcdefghijkl":
        agent.call("open", f"{result} {word}", path=word)
    assert f"{turns} of 10 turns" in agent.reason


@pytest.mark.parametrize(("goal", "stops"), [("look", False), ("chat", True)])
def test_our_agents_may_read_again_what_they_read_in_an_earlier_turn(goal, stops):
    monitor, actions, about = Monitor("Mend the parser"), set(), {"goal": goal}
    for turn in range(8):
        for path in ("lexer.h", "parser.h", "tree.h"):
            call = {"name": "read", "args": {"path": path}, "id": "1"}
            for message in (
                AIMessage("", name="programmer", tool_calls=[call], response_metadata=about),
                ToolMessage(f"struct {path};\n" * 40, tool_call_id="1"),
            ):
                actions.add(monitor.observe(message).action)
        edit = f"```c\nint depth = {turn};\n```"
        monitor.observe(AIMessage(edit, name="programmer", response_metadata={"goal": "chat"}))
    assert "stop" in actions if stops else actions == {"continue"}


@pytest.mark.parametrize(("role", "action"), [("user", "continue"), ("assistant", "reprompt")])
def test_only_a_model_is_advised_for_repeating_itself(role, action):
    agent = Agent()
    for _ in range(2):
        agent.hear(role=role, content="Please cancel the booking for the evening flight.")
    assert agent.verdicts[-1].findings and agent.verdicts[-1].action == action


def test_the_same_call_by_an_agent_with_a_role_is_a_repetition():
    monitor = Monitor("Mend the parser")
    for number in range(4):
        call = {"name": "grep", "args": {"pattern": "parse"}, "id": str(number)}
        monitor.observe(AIMessage("", name="designer", tool_calls=[call]))
        verdict = monitor.observe(ToolMessage("a.c:3: parse()", tool_call_id=str(number)))
    assert verdict.action == "stop"
    assert {(each.kind, each.role) for each in monitor.findings} == {("repetition", "designer")}


@pytest.mark.parametrize(
    "result",
    [
        '{"imported": 1NN, "failed": 0}',
        "{'id': NN, 'error': None}",
        "Passed! - Failed:   0, Passed: NN",
        "Customer NN not found",
    ],
)
def test_a_batch_is_no_loop_of_errors(result):
    agent = Agent()
    for number in range(10, 20):
        agent.call("load", result.replace("NN", str(number)), id=number)
    assert agent.actions == {"continue"}


@pytest.mark.parametrize(
    "result",
    [
        {"ok": True, "status": "running", "failed": 0},
        {"name": "operations/7", "done": False},
        {"status": "in_progress", "url": "runs/" * 99},
    ],
)
def test_a_record_that_says_a_job_is_under_way_is_a_poll(result):
    agent = Agent(polls=20)
    for _ in range(12):
        agent.call("status", json.dumps(result), job=7)
    assert agent.actions == {"continue"}
    for _ in range(8):
        agent.call("status", json.dumps(result), job=7)
    assert "stop" in agent.actions


@pytest.mark.parametrize(
    ("result", "is_stopped"),
    [
        ('{"job": "4f1c2aNN-77aa", "kind": "mail"}', False),
        ("latency NN ms", False),
        ("Nothing is there (NN ms)", True),
        ("Error: job 4f1c2aNN-77aa is locked", True),
    ],
)
def test_an_id_or_a_duration_is_news_where_it_is_the_answer(result, is_stopped):
    agent = Agent()
    for number in range(10, 18):
        agent.call("ask", result.replace("NN", str(number)))
    assert ("stop" in agent.actions) == is_stopped


def test_a_user_gives_an_agent_with_tools_a_new_task():
    agent = Agent()
    for _ in range(8):
        agent.hear(role="user", content="Is the server up?")
        agent.call("health", "The server answers.")
        agent.hear(role="assistant", content="Yes, the server is up and takes requests.")
    assert agent.actions == {"continue"} and agent.monitor.gauges["max_turns"] == 2


def test_agents_that_each_read_the_same_file_repeat_nothing():
    monitor = Monitor("Review the code")
    for name in ("ann", "bob", "cy", "di", "ed"):
        call = {"name": "read", "args": {"path": "README.md"}, "id": name}
        monitor.observe(AIMessage("", name=name, tool_calls=[call]))
        monitor.observe(ToolMessage("A web shop.", tool_call_id=name))
    assert monitor.findings == []


@pytest.mark.parametrize(
    "result",
    [
        "Assertion failed: 0 == 1",
        '{"id": "4f1c2aNN-77aa", "results": []}',
        '{"todos": [{"title": "milk", "done": false}]}',
    ],
)
def test_a_loop_is_stopped_although_its_advice_comes_as_a_users_message(result):
    agent = Agent()
    for number in range(10, 17):
        agent.call("ask", result.replace("NN", str(number)))
        if advice := agent.verdicts[-1].advice:
            agent.hear(role="user", content=advice)
    assert "stop" in agent.actions
