"""What all curves over rounds share, exact or simulated: which rounds they hold, and their axes."""
