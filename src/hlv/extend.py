"""What users build a method or a data set of their own from. The manual lists what is public of each."""

from hlv.data.batches import Examples
from hlv.data.table import Table
from hlv.methods.base import Method
from hlv.methods.baseline import Baseline
from hlv.models.base import Model
from hlv.models.heads import Head
from hlv.runs.kinds import Kind

__all__ = ["Baseline", "Examples", "Head", "Kind", "Method", "Model", "Table"]
