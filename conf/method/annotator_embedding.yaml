# One head, conditioned on a learned vector per annotator: for large, sparse pools. Needs annotator ids.
_target_: hlv.methods.annotator_embedding.AnnotatorEmbedding
name: annotator_embedding
declares: {needs: annotators} # of the data, for the audit's advice
min_votes: 1 # an annotator with fewer training votes falls back on the crowd
size: 8 # of an annotator's vector
penalty: 1.0 # on its squared length, which draws the annotator towards the average one
