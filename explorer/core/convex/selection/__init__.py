"""What is chosen automatically."""
