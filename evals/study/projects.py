"""A project or an exercise as one of a study's tasks."""

from functools import cached_property
from pathlib import Path
from typing import Any

from pydantic import BaseModel, Field

from ...graph.context import Context
from ...graph.request import project_task
from ...tools.projects.copying import digest, listing
from ...tools.projects.project import Project, open_project
from ...tools.tasks import Task

FOR_PROJECTS = ("test", "edit", "test_seconds", "allow", "read")


class ProjectEntry(BaseModel, extra="forbid"):
    project: Path
    request: str = ""
    name: str = ""
    test: str | None = None
    edit: list[str] | str = []
    test_seconds: float | None = None
    allow: list[Path] = []
    read: list[str] = []

    def load(self) -> "ProjectTask":
        project = open_project(self.project, **self.model_dump(include={*FOR_PROJECTS}))
        task = project_task(project, self.request, Context())
        name = self.name or task.name
        return ProjectTask(statement=task.statement, name=name, project=project, entry=self)


class ProjectTask(Task):
    """Its statement is the request. It is stored as a plain task, with the project beside it."""

    project: Project = Field(exclude=True)
    entry: ProjectEntry = Field(exclude=True)

    @property
    def verifies(self) -> bool:
        """As far as can be known before its tests have run."""
        return True

    @cached_property
    def identity(self) -> list[Any]:
        """What it holds and how it is tested. Its path is left out, so that a study can move."""
        contents = digest(self.project.path, listing(self.project))
        return [self.statement, contents, self.project.test, self.project.edit, *self.project.read]
