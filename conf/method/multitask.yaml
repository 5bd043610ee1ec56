# A head per annotator on a shared encoder. Needs annotator ids.
_target_: hlv.methods.multitask.Multitask
name: multitask
declares: {needs: many_votes_an_annotator} # of the data, for the audit's advice
min_votes: 10 # an annotator with fewer training votes falls back on the crowd
shared: true # each head is a shared head plus the annotator's difference from it; false makes them independent
penalty: 0.01 # on the squared weights that are an annotator's own
hidden: null # units in an extra shared hidden layer; Vitsakis et al. tried 384
crowd: mean # the mean of the heads' probabilities, or votes: the share of their hard votes
heads: all # the crowd is all heads, or own: those of the item's own annotators
sum_heads: false # the loss is the mean over votes; true sums each head's mean, as Vitsakis et al. do
