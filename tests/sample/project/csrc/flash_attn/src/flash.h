#pragma once

#include <ATen/cuda/CUDAGeneratorImpl.h>
#include <cutlass/cutlass.h>

struct Params {
    at::PhiloxCudaState philox_args;
    bool launch;
};

// Each returns what it was compiled with, so that a test can tell a stale kernel without a GPU.
template <typename T, int HeadDim> int run_mha_fwd_(Params &params);
template <typename T, int HeadDim> int run_mha_bwd_(Params &params);
