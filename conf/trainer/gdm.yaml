# @package _global_
# Gradient descent with momentum.
trainer:
  name: gdm
  learning_rate: 0.01
  momentum: 0.9
  weight_decay: 0.0
stop:
  epochs: 20000
  patience: 500
