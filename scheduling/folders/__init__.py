"""Watched folders: `looking` finds their files, and `collecting` imports them."""
