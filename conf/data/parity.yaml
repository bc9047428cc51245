name: parity
bits: 2
