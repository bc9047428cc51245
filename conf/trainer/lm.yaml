# @package _global_
# Levenberg–Marquardt: the first choice for up to several hundred weights.
trainer:
  name: lm
  mu: 0.001
  mu_decrease: 0.1
  mu_increase: 10.0
  mu_max: 1.0e+10
  weight_decay: 0.0
stop:
  epochs: 1000
  patience: 6
