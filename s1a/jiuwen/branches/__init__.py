"""Puts a branch point on its seam in openJiuwen."""
