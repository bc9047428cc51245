# workbench sweep initial_weights
question: How much do the starting weights decide, and does a global search make up for a poor start?

settings:
  data: triangle
  split: none
  network.hidden: 4
  trainer: lm
  stop.epochs: 300

cases:
  - {init: nguyen_widrow}
  - {init: uniform, init.range: 0.1}
  - {init: uniform, init.range: 0.5}
  - {init: uniform, init.range: 2.0}
  - {init: uniform, init.range: 10.0}
  - {init: uniform, init.range: 50.0}
  - {init: uniform, init.range: 0.5, search: genetic}
  - {init: uniform, init.range: 0.5, search: anneal}

sweep:
  seed: range(50)
