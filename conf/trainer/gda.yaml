# @package _global_
# Gradient descent with an adaptive learning rate.
trainer:
  name: gda
  learning_rate: 0.01
  rate_increase: 1.05
  rate_decrease: 0.7
  max_rise: 1.04
  weight_decay: 0.0
stop:
  epochs: 10000
  patience: 1000
