"""Finding features whose curve has a given shape."""
