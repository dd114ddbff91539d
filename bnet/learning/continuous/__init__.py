"""Learning conditional linear Gaussian networks, in which measurements stay numbers."""
