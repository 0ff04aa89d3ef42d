"""The phone as the key, against the real binary."""
