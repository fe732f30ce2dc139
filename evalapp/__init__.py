"""Listening tests and evaluation for voice conversion."""
