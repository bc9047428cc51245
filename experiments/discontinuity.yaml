# workbench sweep discontinuity
question: >-
  Does a sawtooth need two hidden layers, and is it best to make the first one the wider?

settings:
  data: sawtooth
  split: none
  trainer: lm
  stop.epochs: 500

sweep:
  # The first five have 37 weights each, and the other four 61.
  network.hidden: [12, 8-2, 6-3, 3-6, 2-8, 20, 14-2, 6-6, 2-14]
  seed: range(40)
