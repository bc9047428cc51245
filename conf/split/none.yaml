# Every row trains. For studies of fitting, not of generalisation.
name: none
group: auto
time: auto
balance: false
