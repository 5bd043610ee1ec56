"""Models of individual annotators, and juries of them."""
