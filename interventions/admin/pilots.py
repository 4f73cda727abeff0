"""Setting up, starting and stopping a pilot."""
