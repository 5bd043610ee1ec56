"""What a check says: its sentences, its page and `check.json`."""
