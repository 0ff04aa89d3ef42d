"""FIDO UAF written again in Python, from the specifications, to judge the Swift code."""
