# Continues from a stored run's weights and scaling.
name: run
id: ???
