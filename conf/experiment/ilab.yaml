# @package _global_
# The set-up of Vitsakis et al. (2023), for the LeWiDi 2023 data. Their four systems are
# method=majority,svm,mv,multitask. For data=armis, add model=arabert.
# What applies to one data set, method or model only is in when/.
defaults:
  - override /data: hs_brexit
  - override /method: multitask
  - override /model: bert

lr: 1e-8 # as published, and so small that the weights barely move; lr=3e-5 learns
batch_size: 64
epochs: 100
objective: cross_entropy
patience: 40
report: # their Table 2
  judge: cross_entropy
  scores: [micro_f1, cross_entropy]
optimizer: # plain Adam at a fixed rate
  head_lr_factor: 1
  weight_decay: 0
  warmup: 0
  schedule: constant
  clip: null
