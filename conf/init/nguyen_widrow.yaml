name: nguyen_widrow
