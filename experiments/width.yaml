# workbench sweep width
question: How many hidden nodes does a noisy surface need, and where does overfitting begin?

settings:
  data: surface
  data.rows: 500
  data.noise: 0.1
  # 100 rows train, so that overfitting can show; the rest measure it well.
  split.val: 0.4
  split.test: 0.4
  trainer: lm
  # Early stopping would hide the effect of size.
  stop.epochs: 200
  stop.patience: null
  stop.restore: last

sweep:
  network.hidden: [0, 1, 2, 3, 4, 5, 6, 8, 12, 16, 24]
  seed: range(20)
