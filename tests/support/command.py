"""Runs the command line in this process."""

from typer.testing import CliRunner

from pairwatch.cli.app import app


def pairwatch(*arguments, typed=None):
    words = [str(each) for each in arguments]
    return CliRunner().invoke(app, words, input=typed, catch_exceptions=False)
