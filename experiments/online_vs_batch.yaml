# workbench sweep online_vs_batch
question: With many rows, do batch updates reach an error goal sooner than one update per row?
rank_by: seconds

settings:
  data: surface
  data.rows: 2000
  split: none
  network.hidden: 10
  stop.goal: 2.0e-3
  stop.epochs: 3000

# Each plain method gets more than one rate, so that neither loses by a poor choice.
cases:
  - {trainer: online, trainer.learning_rate: 0.01}
  - {trainer: online, trainer.learning_rate: 0.05}
  - {trainer: gdm, trainer.learning_rate: 0.1}
  - {trainer: gdm, trainer.learning_rate: 0.5}
  - {trainer: gdx}
  - {trainer: lm}

sweep:
  seed: range(12)
