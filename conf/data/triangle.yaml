name: triangle
rows: 81
