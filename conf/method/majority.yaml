# Always the commonest class, with certainty. Loads no encoder.
_target_: hlv.methods.constant.Majority
name: majority
declares: {needs: nothing} # of the data, for the audit's advice
