#pragma once

#include <tuple>

namespace at::cuda::philox
{
__device__ inline std::tuple<unsigned long long, unsigned long long> unpack(PhiloxCudaState state)
{
    return {state.seed_, state.offset_};
}
} // namespace at::cuda::philox
