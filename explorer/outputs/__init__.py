"""What is written from a result: exports, reports and projects."""
