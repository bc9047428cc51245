name: damped_sine
