/* Putting other people's text into pages and commands, where it must stay text. */
#pragma once

#include "fawheel/base/text.h"

/* For an element's content, or an attribute in double quotes. */
void fw_add_html(fw_text *out, const char *text);
/* For one line of Markdown, or a table's cell. */
void fw_add_markdown(fw_text *out, const char *text);
/* As one word of a shell command. */
void fw_add_shell_word(fw_text *out, const char *text);
/* A Markdown link; only the text if `safe_url` is NULL. */
void fw_add_link(fw_text *out, const char *text, const char *safe_url);

/* The URL with all but plain characters percent-encoded and no fragment, for the caller to free.
 * NULL unless it is http or https. Accepts NULL. */
FW_MUST_USE char *fw_safe_url(const char *url);
