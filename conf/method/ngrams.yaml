# Logistic regression on character n-grams, trained on the votes' distribution. Any language; loads no encoder.
_target_: hlv.methods.ngrams.Ngrams
name: ngrams
declares: {needs: nothing} # of the data, for the audit's advice
c: 10.0 # lower regularises more
