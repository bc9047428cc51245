# workbench sweep wave
question: Can five hidden nodes fit the 21-point wave to Σe² = 0.001 within 20,000 epochs?
rank_by: epochs

settings:
  data: wave
  split: none
  scale: none
  network.hidden: 5
  init: uniform
  init.range: 1.0
  stop.goal: 4.762e-5  # Σe² = 0.001 over 21 rows
  stop.epochs: 20000

cases:
  # The 1994 toolbox's rate of 0.01 acts on ½Σe², which makes it 0.01 × 21 / 2 here.
  - {trainer: gd, trainer.learning_rate: 0.105}
  - {trainer: gdx, trainer.learning_rate: 0.105}
  - {trainer: lm}

sweep:
  seed: range(15)
