"""Repeated bisection on composite vectors."""
