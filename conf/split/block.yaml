# In the table's order: training rows first, then validation, then test. For time series.
name: block
val: 0.15
test: 0.15
balance: false
