# A column of the table says train, val or test for each row.
name: given
column: null
group: auto
time: auto
balance: false
