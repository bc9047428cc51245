name: demand
