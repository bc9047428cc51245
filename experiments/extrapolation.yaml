# workbench sweep extrapolation
question: Do networks that fit the damped sine from 0 to 9.5 agree on its value at x = 10?

settings:
  data: damped_sine
  split: none
  scale: none
  network.hidden: 5
  network.output: tansig
  trainer: lm
  stop.epochs: 100
  stop.goal: 1.0e-6

sweep:
  seed: range(30)
