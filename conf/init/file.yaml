# A model.json or a MATLAB network, with its scaling; or JSON with only `layers`.
name: file
path: ???
