"""What a kernel is cached under, and why it was not found."""
