# Folds in time, each validating on the stretch after its training rows: "split.fold=range(5)".
name: rolling
folds: 5
fold: 0
test: 0.15
group: auto
time: auto
balance: false
