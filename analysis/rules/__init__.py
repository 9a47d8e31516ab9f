"""Learning rules: how a player's weights change after a round. Each rule has a file."""
