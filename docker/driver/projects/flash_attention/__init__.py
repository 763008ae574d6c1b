"""What only flash-attention needs."""
