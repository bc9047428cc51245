# workbench sweep forecasting
question: Demand rises in both cold and heat. Does its forecast need a network, or only a fitted curve for the temperature?

settings:
  data: demand
  forecast.horizon: 7
  forecast.lags: 7
  trainer: br
  stop.epochs: 40

sweep:
  network.hidden: [0, 4]
  forecast.effects: [false, true]
  seed: range(5)
