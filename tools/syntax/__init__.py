"""C's tokens, tree and outline. It imports nothing else of pairwatch."""
