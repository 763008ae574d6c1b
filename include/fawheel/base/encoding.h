/* Text files as people's editors and shells save them. */
#pragma once

#include <stdint.h>

#include "fawheel/base/memory.h"

#define FW_BYTE_ORDER_MARK "\xEF\xBB\xBF"

/* UTF-8 or UTF-16 as one string without byte order marks at its start, for the caller to free;
 * NULL if the bytes are not text. */
FW_MUST_USE char *fw_decode_text(const char *bytes, size_t length);

#define FW_NOT_A_CHARACTER UINT32_MAX
/* Decodes one UTF-8 character and steps over it, or over one invalid byte. */
uint32_t fw_next_character(const char **cursor);
