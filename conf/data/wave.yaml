name: wave
