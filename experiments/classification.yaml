# workbench sweep classification
question: Do the same networks classify wines, and must the classes be balanced and interleaved?

settings:
  data: wine
  split: kfold
  split.folds: 5
  network.hidden: 6
  stop.epochs: 200

cases:
  - {trainer: scg, network.hidden: 0}
  - {trainer: scg}
  - {trainer: scg, split.balance: true}
  - {trainer: online}
  # The table lists one class after another, so in its own order nothing is interleaved.
  - {trainer: online, trainer.shuffle: false}

sweep:
  split.fold: range(5)
  seed: range(4)
