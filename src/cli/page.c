#include "page.h"

#include <string.h>

#define WIDEST_PAGE 100
#define NARROWEST_PAGE 50

fw_page fw_page_for(const fw_terminal *terminal)
{
    int width = terminal->columns < WIDEST_PAGE ? terminal->columns : WIDEST_PAGE;
    return (fw_page){.terminal = terminal,
                     .width = width > NARROWEST_PAGE ? width : NARROWEST_PAGE};
}

void fw_page_words(fw_page *page, size_t indent, const char *line_end, const fw_strings *words)
{
    size_t column = indent;
    FW_EACH (word, *words) {
        if (column > indent && column + 1 + strlen(*word) + strlen(line_end) > page->width) {
            fw_text_printf(&page->text, "%s\n%*s", line_end, (int)indent, "");
            column = indent;
        }
        fw_text_printf(&page->text, "%s%s", column > indent ? " " : "", *word);
        column += (column > indent) + strlen(*word);
    }
    fw_text_add(&page->text, "\n");
}

void fw_page_prose(fw_page *page, size_t indent, const char *prose)
{
    FW_AUTO_STRINGS fw_strings words = {0};
    FW_AUTO_TEXT fw_text printable = {0};
    fw_text_add_printable(&printable, prose, true);
    fw_strings_split(&words, fw_text_string(&printable), " \n");
    fw_page_words(page, indent, "", &words);
}
