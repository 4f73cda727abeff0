"""What patients can do for themselves, from a link or by replying."""
