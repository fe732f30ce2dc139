"""Audio that is sent to the console: staged, unpacked, checked and kept."""
