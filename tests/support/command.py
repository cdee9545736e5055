"""Runs the command line in this process."""

from typer.testing import CliRunner

from pairwatch.cli.app import app


def pairwatch(*arguments):
    return CliRunner().invoke(app, [str(each) for each in arguments], catch_exceptions=False)
