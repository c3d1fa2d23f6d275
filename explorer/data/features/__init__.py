"""From a table and its roles to the rows that are clustered. `build.py` is the way in."""
