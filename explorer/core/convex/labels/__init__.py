"""From fitted weights to clusters."""
