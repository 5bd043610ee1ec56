"""From run folders to numbers: scores with intervals, tests between methods, and findings about groups.

Comments give arrays' shapes with these letters: N items, M votes, K classes, G groups, R runs (the seeds of
one variant) and B bootstrap resamples. `Predictions` are called `items`, as they have a row for each item.
Nothing here imports torch.
"""
