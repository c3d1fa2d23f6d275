"""What the views and the report say about a result."""
