"""The parts of the window. Each reads the state and asks it for changes."""
