#pragma once

// Generated for each sample torch: its version, and the type that sets its class.
#include <c10/version.h>

namespace at
{
struct PhiloxCudaState {
    unsigned long long seed_;
    c10::offset_type offset_;
};
} // namespace at
