"""A module per method. `registry` lists them."""
