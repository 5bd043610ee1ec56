# Majority vote: train on each item's commonest label.
_target_: hlv.methods.mv.MajorityVote
name: mv
declares: {needs: a_majority} # of the data, for the audit's advice
