# E5 small, an English sentence encoder with twice MiniLM's cost. It is good at tone and sentiment.
defaults: [_common, _self_]
name: intfloat/e5-small-v2
pooling: mean
prompt: 'query: ' # as its authors ask for classification
suggested:
  tuned: {lr: 5e-5, lr_range: '1e-5, 3e-4'}
