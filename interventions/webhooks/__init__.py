"""Tells each source what happened to its visits, signed as Standard Webhooks says."""
