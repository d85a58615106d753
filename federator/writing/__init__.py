"""Results and quotes as text."""
