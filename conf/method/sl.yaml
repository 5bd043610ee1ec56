# Soft labelling: cross-entropy against the distribution of each item's votes.
_target_: hlv.methods.sl.SoftLabelling
name: sl
declares: {needs: disagreement} # of the data, for the audit's advice
temperature: 1.0 # targets follow count^(1/temperature): near 0 is majority vote; higher lifts minority votes
weight_by_votes: false # true weighs an item by its number of votes, which gives the loss of rel in fewer steps
