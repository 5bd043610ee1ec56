# The mean of soft labelling on an encoder and of character n-grams, which err on different items. Trains nothing.
_target_: hlv.methods.ensemble.Ensemble
name: blend
declares: {needs: other_runs} # of the data, for the audit's advice
runs: ${out} # as in ensemble.yaml
of: [sl, ngrams] # only these methods' runs are members
