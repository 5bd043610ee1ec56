# Train on the posterior of the Dawid-Skene model of annotators' confusions. Needs annotator ids.
_target_: hlv.methods.dawid_skene.DawidSkene
name: dawid_skene
declares: {needs: annotators_who_differ} # of the data, for the audit's advice
iterations: 100 # of expectation-maximisation
smoothing: 0.0 # votes added to each cell of an annotator's confusion table; try 1 for sparse pools
