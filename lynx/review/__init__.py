"""Reading sessions: blind and final reads, adjudication, their store and their exports."""

from lynx.review.backups import backup, restore

__all__ = ["backup", "restore"]
