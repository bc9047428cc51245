# workbench sweep trainers
question: Which trainer brings a small network to Σe² = 0.01 on the 41-row triangle wave?
rank_by: epochs

settings:
  data: triangle
  data.rows: 41
  split: none
  scale: none
  init: uniform
  init.range: 1.0
  stop.goal: 2.439e-4  # Σe² = 0.01 over 41 rows

cases:
  # The 1994 toolbox's rate of 0.01 acts on ½Σe², which makes it 0.01 × 41 / 2 here.
  - {trainer: gd, trainer.learning_rate: 0.205, stop.epochs: 18000}
  - {trainer: gdx, trainer.learning_rate: 0.205, stop.epochs: 18000}
  - {trainer: rprop, stop.epochs: 18000}
  - {trainer: bfgs, stop.epochs: 1000}
  - {trainer: lm, stop.epochs: 1000}

sweep:
  network.hidden: [4, 8]
  seed: range(15)
