"""The stages of a job, in order: prepare, patch, compile, repair, test."""
