/* Text that is broken into lines to fit a terminal. */
#ifndef FAWHEEL_TERM_WRAP_H
#define FAWHEEL_TERM_WRAP_H

#include "fawheel/term/terminal.h"

/* The caller clears `text`. */
typedef struct {
    fw_text text;
    const fw_terminal *terminal;
    size_t width;
} fw_page;

fw_page fw_page_for(const fw_terminal *terminal);

/* fw_text_add_prose() at the page's width. */
void fw_page_prose(fw_page *page, size_t indent, const char *prose);

#endif
