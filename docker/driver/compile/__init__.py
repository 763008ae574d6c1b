"""Compiling the units of a build.ninja, each kernel at most once."""
