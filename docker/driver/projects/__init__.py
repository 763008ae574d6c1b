"""Code for one project that data cannot replace."""
