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
  trainer: gdm
  trainer.learning_rate: 0.1
  # The classic study trains to the end.
  stop.epochs: 5000
  stop.patience: null
  stop.restore: last

sweep:
  network.hidden: [0, 6, 8-4, 12-6, 20-10]
  split.fold: range(5)
  seed: range(4)
