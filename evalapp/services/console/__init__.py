"""What only the console needs: its forms, background jobs, and cached figures."""
