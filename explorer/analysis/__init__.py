"""The one pipeline: table + settings -> steps -> result."""
