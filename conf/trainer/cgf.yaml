# @package _global_
# Conjugate gradients, Fletcher–Reeves.
trainer:
  name: cgf
  weight_decay: 0.0
stop:
  epochs: 3000
  patience: 200
