"""Answers that are kept to be read again."""
