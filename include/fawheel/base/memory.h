/* Allocation that aborts when memory runs out, scoped cleanup, and growable arrays. */
#pragma once

#include <stddef.h>

#define FW_MUST_USE __attribute__((warn_unused_result))
#define FW_PRINTF(format_index) __attribute__((format(printf, format_index, (format_index) + 1)))
#define FW_COUNT(array) (sizeof(array) / sizeof((array)[0]))

/* Calls `release(&variable)` when the variable leaves its scope. Initialise it where declared. */
#define FW_AUTO(release) __attribute__((cleanup(release)))
#define FW_AUTO_FREE FW_AUTO(fw_free_pointer)

/* Moves a pointer out of a scoped variable, leaving NULL there. */
#define FW_STEAL(variable) fw_steal_pointer(&(variable))

/* An array that owns `items`; all zeroes is empty. Appending may move the items. */
#define FW_ARRAY(type) \
    struct { \
        type *items; /* NOLINT(bugprone-macro-parentheses) */ \
        size_t count; \
    }

/* For one whose items own nothing. */
#define FW_AUTO_ARRAY FW_AUTO(fw_free_pointer)
/* Appends a zeroed item and gives its address. */
#define FW_APPEND(array) \
    ((array).items = fw_grow((array).items, (array).count, sizeof *(array).items), \
     &(array).items[(array).count++])

/* Loops with `item` pointing at each item in turn. */
#define FW_EACH(item, array) \
    for (__typeof__(*(array).items) *(item) = (array).items; \
         (item) && (item) < (array).items + (array).count; (item)++)

/* Zeroed memory; never NULL. */
FW_MUST_USE __attribute__((returns_nonnull)) void *fw_alloc(size_t size);
FW_MUST_USE __attribute__((returns_nonnull)) void *fw_realloc(void *memory, size_t size);

/* The functions behind the macros above. */
FW_MUST_USE __attribute__((returns_nonnull)) void *fw_grow(void *items, size_t count, size_t size);
void fw_free_pointer(void *address_of_pointer);
FW_MUST_USE void *fw_steal_pointer(void *address_of_pointer);
