"""The part of fawheel that runs inside a job. It needs only the standard library."""
