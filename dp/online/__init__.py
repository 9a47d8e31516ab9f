"""Running a policy step by step, on live or recorded data."""
