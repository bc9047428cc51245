# @package _global_
# Conjugate gradients with Powell–Beale restarts.
trainer:
  name: cgb
  weight_decay: 0.0
stop:
  epochs: 3000
  patience: 200
