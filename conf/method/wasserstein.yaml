# Minimise the earth mover's distance from each item's votes. Needs ordered classes.
_target_: hlv.methods.wasserstein.Wasserstein
name: wasserstein
declares: {needs: scale} # of the data, for the audit's advice
