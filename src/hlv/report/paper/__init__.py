"""What goes into a user's own paper: tables of scores and of tuning, and a paragraph on the method."""
