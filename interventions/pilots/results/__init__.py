"""What a pilot found."""
