"""A phone app that is written from docs/reference/phone-protocol.md, and shares no code with the server.

Its keys are in memory. A real app keeps them in the Android Keystore, deletes those that are revoked, and refuses a
trivial PIN.
"""
