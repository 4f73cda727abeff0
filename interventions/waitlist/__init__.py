"""Gives freed slots to patients who are waiting. Start at `refilling.py`."""
