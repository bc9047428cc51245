# workbench sweep depth
question: Does a second hidden layer reach error goals on the triangle wave that one layer misses?

settings:
  data: triangle
  split: none
  scale: none
  network.activation: logsig
  trainer: lm
  stop.epochs: 2000

sweep:
  stop.goal: [1.0e-4, 1.0e-6]
  network.hidden: [4, 10, 4-4]
  seed: range(30)
