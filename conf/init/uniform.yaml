name: uniform
range: 1.0
