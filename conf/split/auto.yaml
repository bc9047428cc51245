# Looks at the table: block for dated rows and logs, and otherwise random.
name: auto
val: 0.15
test: 0.15
seed: 0
group: auto
time: auto
balance: false
