"""Which documents are versions of one another, and which of them is in force."""
