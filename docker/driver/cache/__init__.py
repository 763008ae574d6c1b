"""What outlives a job: kernels, downloads and timings, shared by all jobs of an engine."""
