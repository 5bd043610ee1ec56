# The mean of the predictions of runs that have finished, such as a method's seeds. Trains nothing.
_target_: hlv.methods.ensemble.Ensemble
name: ensemble
declares: {needs: other_runs} # of the data, for the audit's advice
runs: ${out} # a folder or a list; every run below it on the same data is a member, other ensembles aside
