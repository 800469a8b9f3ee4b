"""Steering a fleet: questions, review, proof of done, gates, plans, the inbox and the digest."""
