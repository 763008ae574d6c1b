#pragma once

#include <hip/hip_runtime.h>

// Each returns what it was compiled with, so that a test can tell a stale kernel without a GPU.
template <int HeadDim> int fmha_fwd_(bool launch);

namespace ck_tile
{
template <int HeadDim> __global__ void kernel(float *out)
{
    *out = HeadDim * sinf(*out); // sinf comes from the device libraries.
}

template <int HeadDim> int run(bool launch)
{
    if (launch)
        kernel<HeadDim><<<1, 1>>>(nullptr);
    return HeadDim;
}
} // namespace ck_tile
