# Divided by the largest magnitude on the training rows.
name: max
