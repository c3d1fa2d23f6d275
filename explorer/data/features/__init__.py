"""From a table to the numbers that are clustered."""
