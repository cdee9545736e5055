"""One file of a workspace."""

from dataclasses import dataclass


@dataclass(frozen=True)
class File:
    """`name` is a path inside the workspace. Only a file that is `shown_whole` may be retyped."""

    name: str
    text: str
    editable: bool = True
    shown_whole: bool = False

    @property
    def is_c(self) -> bool:
        """Whether it is a C source or header."""
        return self.name.endswith((".c", ".h"))
