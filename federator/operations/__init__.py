"""The operations, each run in the partitions and reduced here."""
