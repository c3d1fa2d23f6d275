"""Fitting the weights π at one width."""
