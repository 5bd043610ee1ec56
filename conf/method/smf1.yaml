# Maximise the soft micro F1 of each batch.
_target_: hlv.methods.smf1.SoftMicroF1
name: smf1
declares: {needs: disagreement} # of the data, for the audit's advice
