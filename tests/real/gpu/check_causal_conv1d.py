"""causal-conv1d: its own tests."""

import sampling
import test_causal_conv1d as upstream

test_upstream = sampling.sample_of(upstream)
