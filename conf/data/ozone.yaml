name: ozone
