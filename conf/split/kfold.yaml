# The test rows are set aside once, and validation rotates over the rest: "split.fold=range(5)".
name: kfold
folds: 5
fold: 0
test: 0.15
seed: 0
group: auto
time: auto
balance: false
