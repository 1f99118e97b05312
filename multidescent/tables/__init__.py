"""Tables: computing their cells, and writing them in each format."""
