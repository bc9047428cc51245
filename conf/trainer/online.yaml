# @package _global_
# Gradient descent with one update for each row.
trainer:
  name: online
  learning_rate: 0.01
  momentum: 0.5
  shuffle: true
  weight_decay: 0.0
stop:
  epochs: 2000
  patience: 500
