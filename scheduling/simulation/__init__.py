"""A made-up health system. Good for demos, tests and timing; never for claims about accuracy."""
