"""What a report says about machine annotators: its sentences, its tables and `machines[]`."""
