"""One fit in several processes, on one machine or on several."""
