# Minimise the Jensen-Shannon divergence from each item's votes.
_target_: hlv.methods.jsd.JensenShannon
name: jsd
declares: {needs: disagreement} # of the data, for the audit's advice
