"""Finds a C program in a reply, compiles it in a sandbox, and tests or plays it."""

from .checker import check
from .find import find_program
from .program import Failure, Program, Session
from .results import CheckResult, TestResult

__all__ = ["CheckResult", "Failure", "Program", "Session", "TestResult", "check", "find_program"]
