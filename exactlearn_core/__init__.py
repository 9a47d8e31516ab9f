"""What every exactlearn package shares."""
