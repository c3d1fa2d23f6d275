"""Sums of Gaussian kernels over many rows."""
