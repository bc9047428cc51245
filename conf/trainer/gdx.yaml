# @package _global_
# Gradient descent with momentum and an adaptive learning rate.
trainer:
  name: gdx
  learning_rate: 0.01
  momentum: 0.9
  rate_increase: 1.05
  rate_decrease: 0.7
  max_rise: 1.04
  weight_decay: 0.0
stop:
  epochs: 10000
  patience: 1000
