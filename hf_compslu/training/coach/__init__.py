"""Training `coach_encoder`, and the systems of Liu et al. (2020)."""
