"""The steps of a question, and of alignment, that a language model does."""
