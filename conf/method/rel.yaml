# Repeated labelling: each vote is an example, so an epoch takes several times as many steps.
_target_: hlv.methods.rel.RepeatedLabelling
name: rel
declares: {needs: few_votes_an_item} # of the data, for the audit's advice
repeats: false # true makes an example of every row that repeats a vote, as the code of Kurniawan et al. does
