"""Reading sessions: blind and final reads, adjudication, their store and their exports."""

from lynx.review.backups import backup, restore
from lynx.review.view import conclusions

__all__ = ["backup", "conclusions", "restore"]
