"""Writing a neural model in a form that runs without hlv."""
