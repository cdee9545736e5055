"""The Designer's independent solution in Python, and its comparison with a C program."""
