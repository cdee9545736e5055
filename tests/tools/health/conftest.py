import pytest
from langchain_core.messages import AIMessage

from pairwatch.tools.health import Monitor
from pairwatch.tools.results import CheckResult, TestResult


class Talk:
    """A conversation about a stopwatch, told one message at a time."""

    task = "Write a stopwatch with laps"

    def __init__(self, **settings):
        self.monitor = Monitor(self.task, **settings)

    def say(self, name, text, result=None, **fields):
        return self.monitor.observe(AIMessage(text, name=name, **fields), result=result)

    def attempt(self, version, passing=None, name="programmer"):
        """`passing` lists which of the tests a, b and c pass."""
        result = None if passing is None else self.result(passing)
        return self.say(name, self.program(version), result)

    @staticmethod
    def program(version, subject="stopwatch"):
        body = f'int {subject} = {version};\nprintf("%d", {subject});'
        return f"```c\n#include <stdio.h>\nint main(void) {{\n{body}\n}}\n```"

    @staticmethod
    def result(passing):
        tests = [
            TestResult(name=name, verdict="passed" if name in passing else "wrong_output")
            for name in "abc"
        ]
        return CheckResult(status="passed" if len(passing) == 3 else "failed", tests=tuple(tests))

    @staticmethod
    def kinds(verdict):
        return [finding.kind for finding in verdict.findings]


@pytest.fixture
def talk():
    return Talk()


@pytest.fixture(scope="session")
def new_talk():
    return Talk
