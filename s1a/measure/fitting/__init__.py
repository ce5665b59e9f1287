"""Fits the general embedded head to labelled cases, with NumPy alone."""

from s1a.measure.fitting.descent import Design
from s1a.measure.fitting.search import DESIGNS, Fit, fit_head

__all__ = ["DESIGNS", "Design", "Fit", "fit_head"]
