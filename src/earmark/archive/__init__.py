"""Many recordings: batches, and the index."""
