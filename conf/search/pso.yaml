defaults:
  - /trainer/pso@_here_
  - _self_

epochs: 100
stop: null  # a search runs for all its epochs
