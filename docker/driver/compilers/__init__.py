"""nvcc, hipcc and MSVC: their command lines, and the files that they consist of."""
