# @package _global_
# A genetic search over the weights. An epoch is one generation.
trainer:
  name: genetic
  population: 50
  spread: 0.5
  tournament: 3
  blend: 0.5
  mutation_rate: 0.05
  mutation_size: 0.1
  weight_decay: 0.0
stop:
  epochs: 1000
  patience: 300
