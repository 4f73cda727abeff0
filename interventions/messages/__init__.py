"""Texts and e-mails to patients. Start at `outbox.py`, then `sending.py`."""
