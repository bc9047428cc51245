# The network sees raw values, whatever its output activation.
name: none
