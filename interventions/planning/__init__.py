"""Expected attendance, and what other ways of booking would have done. No patient is named."""
