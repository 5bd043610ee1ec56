# An item's loss is the smallest or largest of its votes' losses.
_target_: hlv.methods.loss_aggregation.LossAggregation
name: loss_aggregation
declares: {needs: disagreement} # of the data, for the audit's advice
reduce: min # min or max
