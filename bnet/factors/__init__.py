"""Factors, and the arithmetic on their arrays. Nothing here knows of networks."""
