#pragma once

namespace cutlass
{
struct half_t;
struct bfloat16_t;
constexpr int answer = 42;
} // namespace cutlass
