/* libFuzzer's entry point. FUZZ_TARGET names the parser that gets the bytes. */
#ifndef FAWHEEL_TESTS_FUZZ_TARGETS_H
#define FAWHEEL_TESTS_FUZZ_TARGETS_H

#include <stddef.h>
#include <stdint.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

#endif
