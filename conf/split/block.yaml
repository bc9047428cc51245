# In order of time, or else of the table: training rows first, then validation, then test.
name: block
val: 0.15
test: 0.15
group: auto
time: auto
balance: false
