"""Will this provider accept this history? The checks are the repairs that a request gets, run on a copy."""

from agents.analysis.lint.problems import Edit, Problem, Repaired, lint, repair_edits
from agents.analysis.lint.signatures import SIGNATURE_WARNING, leave_out_thinking

__all__ = ["SIGNATURE_WARNING", "Edit", "Problem", "Repaired", "leave_out_thinking", "lint", "repair_edits"]
