# DeBERTa v3 small, already trained on SNLI and MultiNLI to say whether one text follows from another. For
# English pairs. Scores on items from those two corpora, such as ChaosNLI's, flatter it.
defaults: [_common, _self_]
name: cross-encoder/nli-deberta-v3-small
suggested:
  tuned: {lr: 3e-5, epochs: 3}
