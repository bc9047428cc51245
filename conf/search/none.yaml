# The trainer starts from the initial weights.
