# The smallest training value becomes -1 and the largest 1.
name: minmax
