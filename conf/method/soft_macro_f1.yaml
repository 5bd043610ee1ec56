# Maximise the soft macro F1 of each batch, in which rare classes count as much as common ones.
_target_: hlv.methods.smf1.SoftMacroF1
name: soft_macro_f1
declares: {needs: disagreement} # of the data, for the audit's advice
