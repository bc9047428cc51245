# @package _global_
# Scaled conjugate gradients: little memory and no line search.
trainer:
  name: scg
  sigma: 5.0e-05
  damping: 5.0e-07
  weight_decay: 0.0
stop:
  epochs: 3000
  patience: 200
