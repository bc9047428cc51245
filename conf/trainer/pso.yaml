# @package _global_
# Particle swarm optimisation of the weights. In an epoch every particle moves once.
trainer:
  name: pso
  particles: 50
  spread: 0.5
  inertia: 0.7298
  cognitive: 1.4962
  social: 1.4962
  max_speed: 0.5
  weight_decay: 0.0
stop:
  epochs: 1000
  patience: 300
