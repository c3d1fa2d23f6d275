"""Exemplar-based convex clustering."""
