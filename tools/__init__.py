"""The scripts that make what lidwatch ships: the mask and the small networks."""
