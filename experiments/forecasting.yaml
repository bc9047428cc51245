# workbench sweep forecasting
question: Does a network forecast a week of electricity demand better than a linear model, and from how many days back?

settings:
  data: demand
  forecast.horizon: 7
  trainer: br
  stop.epochs: 40

sweep:
  network.hidden: [0, 4]
  forecast.lags: [1, 7]
  seed: range(5)
