# A soft head and a majority head on one encoder. The soft head predicts.
_target_: hlv.methods.sl_mv.SoftAndMajority
name: sl_mv
declares: {needs: disagreement} # of the data, for the audit's advice
