"""Tests of the security key client and the software key against other people's programs."""
