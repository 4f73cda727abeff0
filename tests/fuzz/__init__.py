"""Damaged input for every reader: each must refuse it clearly, or account for all of it.

The run is seeded and short. `FUZZ=20 pytest tests/fuzz` tries twenty times as many cases, and new
ones each time. Try PostgreSQL too, which refuses text and numbers that SQLite keeps.
"""
