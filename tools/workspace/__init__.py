"""The files that a model works on, and how a reply changes them."""
