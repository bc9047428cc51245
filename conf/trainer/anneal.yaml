# @package _global_
# Simulated annealing. An epoch is one temperature.
trainer:
  name: anneal
  temperature: 0.01
  cooling: 0.99
  moves: 50
  move_size: 0.5
  weight_decay: 0.0
stop:
  epochs: 1000
  patience: 300
