"""The report of `compare`: methods × speaker pairs, by objective measures."""
