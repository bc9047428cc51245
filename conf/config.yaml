# This file comes first, so that a choice such as the trainer can set its own stop rules.
defaults:
  - _self_
  - data: triangle
  - split: auto
  - scale: minmax
  - init: nguyen_widrow
  - search: none
  - trainer: lm
  - override hydra/sweeper: workbench
  - override hydra/job_logging: none
  - override hydra/hydra_logging: none

study: null
seed: 0
samples: null
plugins: []

data:
  path: null
  target: []
  inputs: []
  ignore: []
  categorical: []
  task: null
  sheet: null
  missing: []
  not_missing: []
  encoding: null
  header: null
  separator: null
  decimal: null
  dates: null
  variables: null

transform:
  inputs: none
  columns: []
  target: none
  pca: null
  calendar: []
  terms: none
  pieces: null

forecast:
  horizon: null
  lags: null
  series: null
  past_only: []
  seasons: []
  deseasonalise: null
  changes: null
  averages: null
  effects: null
  robust: null

network:
  hidden: 10
  activation: tansig
  output: auto
  per_target: false

stop:
  goal: 0.0
  min_grad: 1.0e-10
  rise: null
  seconds: null
  restore: best

report:
  question: null
  rank_by: auto
  hold: []

fit:
  effort: 1.0
  keep_outliers: false
  max_weights: null

tracking:
  uri: null
  store_data: null

workers: null

cluster:
  address: null

# Results go to MLflow, so Hydra writes nothing.
hydra:
  output_subdir: null
  run:
    dir: .
  sweep:
    dir: .
    subdir: .
  help:
    header: |
      usage: workbench run [-m] [--cfg job] [--config-dir DIR] [KEY=VALUE ...]

      Train one network and print a short summary. With -m, train every combination.
    footer: |
      Example: workbench run data.path=table.csv network.hidden=12-6 trainer=br
      --hydra-help lists Hydra's own flags.
