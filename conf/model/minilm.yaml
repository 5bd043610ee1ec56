# A small English sentence encoder that fine-tunes in minutes on a CPU.
defaults: [_common, _self_]
name: sentence-transformers/all-MiniLM-L6-v2
pooling: ${published:pooling,mean,${.name}}
suggested:
  tuned: {lr: 1e-4, lr_range: '1e-5, 1e-3'}
