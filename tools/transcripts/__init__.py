"""The transcript format, run folders, and readers for other people's logs."""

from .logs import read_conversations, read_log
from .transcript import Transcript, read_transcript

__all__ = ["Transcript", "read_conversations", "read_log", "read_transcript"]
