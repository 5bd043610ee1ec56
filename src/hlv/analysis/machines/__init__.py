"""Machine annotators, judged against the people who voted."""
