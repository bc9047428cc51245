# The `layers` of a model.json.
name: file
path: ???
