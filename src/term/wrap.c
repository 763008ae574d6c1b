#include "fawheel/term/wrap.h"

#define WIDEST_PAGE 100
#define NARROWEST_PAGE 50

fw_page fw_page_for(const fw_terminal *terminal)
{
    int width = terminal->columns < WIDEST_PAGE ? terminal->columns : WIDEST_PAGE;
    return (fw_page){.terminal = terminal,
                     .width = width > NARROWEST_PAGE ? width : NARROWEST_PAGE};
}

void fw_page_prose(fw_page *page, size_t indent, const char *prose)
{
    fw_text_add_prose(&page->text, prose, indent, page->width);
}
