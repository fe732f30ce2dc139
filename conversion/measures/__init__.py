"""Objective measures of converted speech (3.3)."""
