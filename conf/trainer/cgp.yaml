# @package _global_
# Conjugate gradients, Polak–Ribière.
trainer:
  name: cgp
  weight_decay: 0.0
stop:
  epochs: 3000
  patience: 200
