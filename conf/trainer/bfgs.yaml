# @package _global_
# The BFGS quasi-Newton method.
trainer:
  name: bfgs
  weight_decay: 0.0
stop:
  epochs: 2000
  patience: 100
