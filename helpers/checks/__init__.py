"""The challenges' self-checks. `ch03.py` holds those of challenge 3, and so on."""

from .verdict import check, progress

__all__ = ["check", "progress"]
