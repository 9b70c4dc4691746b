"""Model files: running them without PyTorch, the shipped weights, and scoring."""
