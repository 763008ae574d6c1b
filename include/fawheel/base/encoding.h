/* Text files as people's editors and shells save them. */
#ifndef FAWHEEL_BASE_ENCODING_H
#define FAWHEEL_BASE_ENCODING_H

#include "fawheel/base/memory.h"

/* UTF-8 or UTF-16 as one string without byte order marks at its start, for the caller to free;
 * NULL if the bytes are not text. */
FW_MUST_USE char *fw_decode_text(const char *bytes, size_t length);

#endif
