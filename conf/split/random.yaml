# Rows drawn at random; each class keeps its share in every part.
name: random
val: 0.15
test: 0.15
seed: 0
group: auto
time: auto
balance: false
