"""Finds a C program in a reply, compiles it in a sandbox, and tests or plays it."""

from ..results import CheckResult, TestResult
from ..tasks.program import Failure, Program, Session
from ..workspace.find import find_program
from .checking.checker import check

__all__ = ["CheckResult", "Failure", "Program", "Session", "TestResult", "check", "find_program"]
