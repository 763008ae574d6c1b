/* The lines that install from one label's index, with the torch that its wheels were built for. */
#pragma once

#include "parts.h"

/* What stands for the pages' address where that is not known. */
#define FW_SOME_ADDRESS "https://HOST/PATH"

/* As plain text. `traits` are those of the project's newest wheel there. */
void fw_recipes_add(fw_text *out, const fw_page_set *set, const char *label,
                    const fw_traits *traits);
