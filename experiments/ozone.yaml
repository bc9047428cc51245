# workbench sweep ozone
question: Can 20 measurements of ozone treatment show that 12-6 beats 6, 8-4 and 20-10 hidden nodes?
hold: [uv254=0.1]

settings:
  data: ozone
  scale: max
  # Twenty rows leave none for a test, so every row takes a turn in validation.
  split: kfold
  split.folds: 5
  split.test: 0
  # The classic study trains to the end.
  stop.epochs: 5000
  stop.patience: null
  stop.restore: last

cases:
  - {network.hidden: 6, trainer: gdm, trainer.learning_rate: 0.1}
  - {network.hidden: 8-4, trainer: gdm, trainer.learning_rate: 0.1}
  - {network.hidden: 12-6, trainer: gdm, trainer.learning_rate: 0.1}
  - {network.hidden: 20-10, trainer: gdm, trainer.learning_rate: 0.1}
  # Two yardsticks: plain regression, and the same 12-6 network held in check.
  - {network.hidden: 0, trainer: lm}
  - {network.hidden: 12-6, trainer: br, stop.epochs: 300}

sweep:
  split.fold: range(5)
  seed: range(4)
