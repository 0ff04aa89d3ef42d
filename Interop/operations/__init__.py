"""Tests of the real binary under faults and load."""
