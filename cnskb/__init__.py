"""Diagnoses CNS tumours from expression, and opens the knowledge base. For research, not for clinical use.

Tables go in and come out as pandas DataFrames. Every failure that you can act on is an `Error`.
"""

from app.errors import UserError as Error
from cnskb.diagnosis import diagnose
from cnskb.knowledge_base import KnowledgeBase, open

__all__ = ["Error", "KnowledgeBase", "diagnose", "open"]
