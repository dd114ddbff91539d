"""What a network is, and what can be asked of it: plain, immutable data."""
