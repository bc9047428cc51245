# @package _global_
# Resilient back-propagation: a step size for each weight.
trainer:
  name: rprop
  delta: 0.07
  delta_increase: 1.2
  delta_decrease: 0.5
  delta_max: 50.0
  weight_decay: 0.0
stop:
  epochs: 5000
  patience: 200
