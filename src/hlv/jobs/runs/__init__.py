"""Tidying a study: listing its runs, finding the superseded ones, and removing runs and cached vectors."""
