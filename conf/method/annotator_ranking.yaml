# The majority label, weighted by how often the item's annotators agree with majorities. Needs annotator ids.
_target_: hlv.methods.annotator_ranking.AnnotatorRanking
name: annotator_ranking
declares: {needs: annotators_who_differ} # of the data, for the audit's advice
