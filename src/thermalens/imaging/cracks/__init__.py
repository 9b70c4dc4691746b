"""From a map of probability to cracks, and from a crack to its length and width."""
