"""A patient's request to see what is held about them, or to have it erased."""
