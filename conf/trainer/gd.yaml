# @package _global_
# Plain gradient descent on all rows at once.
trainer:
  name: gd
  learning_rate: 0.01
  weight_decay: 0.0
stop:
  epochs: 20000
  patience: 500
