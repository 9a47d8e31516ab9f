"""What a policy is, and the simple ones. Optimal policies are in `dp.controllers`."""
