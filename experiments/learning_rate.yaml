# workbench sweep learning_rate
question: Which pair of learning rate and momentum fits the triangle wave best in 2,000 epochs?

settings:
  data: triangle
  split: none
  network.hidden: 8
  trainer: gdm
  stop.epochs: 2000

sweep:
  trainer.learning_rate: [0.01, 0.05, 0.1, 0.2, 0.4, 0.8]
  trainer.momentum: [0.0, 0.5, 0.8, 0.9, 0.99]
  seed: range(20)
