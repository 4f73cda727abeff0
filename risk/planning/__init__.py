"""What risks mean for a whole diary. Nothing here knows who a patient is."""
