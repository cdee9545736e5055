"""Finds a C program in a reply, compiles it in a sandbox, and tests or plays it."""

from ..results import CheckResult, TestResult
from ..tasks.program import Failure, Program, Session
from .checking.checker import check
from .find import find_program

__all__ = ["CheckResult", "Failure", "Program", "Session", "TestResult", "check", "find_program"]
