name: surface
rows: 400
noise: 0.0
