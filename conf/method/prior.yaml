# Always the mean training distribution. Loads no encoder.
_target_: hlv.methods.constant.Prior
name: prior
declares: {needs: nothing} # of the data, for the audit's advice
