# The stack, also taught on machines' calibrated labels of the items without votes. It predicts from text alone.
defaults: [text_stack, _self_]
_target_: hlv.methods.taught.Taught
name: taught
declares: {needs: machines} # of the data, for the audit's advice
