#pragma once

#include "flash.h"

#include <ATen/cuda/detail/UnpackRaw.cuh>
#include <c10/cuda/CUDAException.h>

namespace
{
template <int HeadDim> __global__ void kernel(Params params, unsigned long long *out)
{
    *out = HeadDim * std::get<1>(at::cuda::philox::unpack(params.philox_args));
}

template <int HeadDim> int launch(Params &params)
{
    if (params.launch) {
        kernel<HeadDim><<<1, 1>>>(params, nullptr);
        C10_CUDA_KERNEL_LAUNCH_CHECK();
    }
#ifdef FLASHATTENTION_DISABLE_ALIBI
    return -cutlass::answer;
#else
    return cutlass::answer;
#endif
}
} // namespace
