"""What the calls achieved."""
