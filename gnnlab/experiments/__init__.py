"""Repeated runs, their tables, and the recipes behind each paper's results."""

from gnnlab.experiments.runs import Scores, repeat, table

__all__ = ["Scores", "repeat", "table"]
