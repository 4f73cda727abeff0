"""Ranks outreach by what a call would change, once pilots have shown that this beats risk."""
