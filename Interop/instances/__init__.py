"""Simulated phones and the app instance protocol, written again in Python to judge the server."""
