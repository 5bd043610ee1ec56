"""The parts of a report that go into a paper, and to a colleague who wants to make it again."""
