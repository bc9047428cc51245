# @package _global_
# The one-step secant method: BFGS without the matrix.
trainer:
  name: oss
  weight_decay: 0.0
stop:
  epochs: 5000
  patience: 500
