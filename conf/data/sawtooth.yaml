name: sawtooth
rows: 150
noise: 0.0
