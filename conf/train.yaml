defaults:
  - _self_
  - data: demo
  - method: sl
  - model: minilm
  - trainer: default
  - logger: wandb
  - experiment: null
  # The parts of an experiment that apply to one data set, method or model.
  - optional experiment/when@data: ${experiment}_${data}
  - optional experiment/when@method: ${experiment}_${method}
  - optional experiment/when@_global_: ${experiment}_${model}
  - sweeps: null
  - launcher: null
  - override hydra/sweeper: hlv
  - override hydra/job_logging: none
  - override hydra/hydra_logging: none

seed: 0 # of training only; data.seed draws the splits, so all seeds share one test set
folds: null # 5 pools the splits and tests on every item, each predicted by a model that never saw it
fold_settings: null # written by a sweep with folds: what each fold's own study chose
lr: null # peak learning rate; null takes the model's suggestion
batch_size: null # examples per step; null takes the model's suggestion
epochs: null # null takes the model's suggestion
objective: ${oc.select:data.suggested.objective,brier} # the dev score that picks the epoch and guides sweeps
keep_epoch: best # best, by the objective on dev, or last
patience: null # stop after this many epochs without a better objective
calibrate: false # true rescales the predictions by a temperature fitted on dev, to the objective if that is a proper score
reweigh: 0 # from 0 to 1: items whose class is rare in their groups count for more, which narrows gaps in mistakes
fairness_penalty: 0 # adds this times the batch's gap in soft F1 between groups to the loss

optimizer: # AdamW
  head_lr_factor: 10 # a new head learns this many times as fast as a fine-tuned encoder
  weight_decay: 0.01 # on the encoder's matrices
  warmup: 0.1 # the share of steps over which the learning rate rises from 0
  schedule: linear # after the warm-up: linear, down to 0, or constant
  clip: 5.0 # the largest gradient norm; null for no clipping

fairness:
  group_p: 1 # exponent of the power mean over groups; lower gives the worst-served more say
  class_p: 1 # the same over classes
  group_weights: null # a file or a mapping; null weighs all equally
  class_weights: null # for example 'fairness.class_weights={yes:3,no:1,maybe:2}'
  flag: null # the classes on which you would act, as one decision in reports; null makes each class a decision

report:
  judge: null # the score on which reports rank the methods; null is brier, or ranked_probability for ordered classes
  scores: null # the scores in a report's tables for a paper, as in [micro_f1,cross_entropy]; null takes the usual ones

out: runs # where run folders go
overwrite: false # true trains a finished run again and replaces it
checkpoint_minutes: 10 # between checkpoints within an epoch; each epoch's end and SIGTERM also write one

hydra:
  searchpath:
    - file://${hlv_root:}
  output_subdir: null
  run:
    dir: .
  sweep:
    dir: ${out}/.hydra
    subdir: .
  help:
    template: |
      usage: hlv train [-m] [KEY=VALUE...]      (in a checkout: python train.py)

      Trains and scores a model. With -m, each comma-separated value gets a job, and the jobs are compared:
        hlv train -m method=mv,rel,sl,jsd,smf1 seed=0,1,2 model.freeze=true

      == Groups, chosen with GROUP=OPTION ==
      $APP_CONFIG_GROUPS
      == Settings, changed with KEY=VALUE; the YAML files in ${hlv_root:}/conf explain each ==
      $CONFIG
