name: glorot
