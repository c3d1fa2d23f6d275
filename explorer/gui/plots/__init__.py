"""Plots, which draw what they are given and know nothing of the state."""
