# workbench sweep early_stopping
question: >-
  What keeps an oversized network from overfitting best: patience, the 20% rule or Bayesian
  regularisation?

settings:
  data: surface
  data.rows: 500
  data.noise: 0.2
  # 100 rows train 81 weights.
  split.val: 0.4
  split.test: 0.4
  network.hidden: 20
  stop.epochs: 300

cases:
  - {trainer: lm, stop.patience: null, stop.restore: last}
  - {trainer: lm, stop.patience: 6}
  - {trainer: lm, stop.patience: null, stop.rise: 0.2}
  - {trainer: br}

sweep:
  seed: range(30)
