// All of the C and C++ libraries that CUDA's, Python's and the sample's headers need here.
#pragma once

#include <stddef.h>
#include <stdint.h>

#define _ACRTIMP
#define _CRTIMP
#define assert(condition) ((void)0)
typedef char *va_list;
typedef long clock_t;
typedef long long time_t;
typedef struct _iobuf FILE;

#ifdef __CUDACC__
template <class A, class B> __declspec(__host__) __declspec(__device__) A min(A, B);
template <class A, class B> __declspec(__host__) __declspec(__device__) A max(A, B);
#endif

#ifdef __cplusplus
extern "C" {
int atexit(void (*)());
void exit(int);
unsigned short _byteswap_ushort(unsigned short);
unsigned long _byteswap_ulong(unsigned long);
unsigned long long _byteswap_uint64(unsigned long long);
}

namespace std
{
template <class T> T &&forward(T &);
template <class A, class B> struct tuple {
    A first;
    B second;
};
template <int Index, class A> constexpr A get(tuple<A, A> pair)
{
    return Index ? pair.second : pair.first;
}
struct exception {
    const char *message;
    const char *what() const
    {
        return message;
    }
};
struct runtime_error : exception {
    explicit runtime_error(const char *text) : exception{text}
    {
    }
};
} // namespace std
#endif
