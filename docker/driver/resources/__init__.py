"""CPUs and memory: what a step needs, and what the jobs of a machine may take."""
