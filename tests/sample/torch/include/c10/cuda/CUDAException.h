#pragma once

namespace c10
{
[[noreturn]] inline void fail(const char *file)
{
    throw file;
}
} // namespace c10

#define C10_CUDA_CHECK(status) ((status) ? c10::fail(__FILE__) : (void)0)
#ifdef __HIP__
#define C10_CUDA_KERNEL_LAUNCH_CHECK() C10_CUDA_CHECK(hipGetLastError())
#else
#define C10_CUDA_KERNEL_LAUNCH_CHECK() C10_CUDA_CHECK(cudaGetLastError())
#endif
