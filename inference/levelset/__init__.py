"""Level sets that move a mask onto the edges in its scan."""
