"""How often a model judge agrees with labelled conversations."""
