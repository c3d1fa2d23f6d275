"""From a grid of cells to a table: separator, header, kinds and roles."""
