"""What `fawheel install` runs in the user's own Python."""
