# Every row trains. For studies of fitting, not of generalisation.
name: none
balance: false
