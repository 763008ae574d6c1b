/* What an output stream can show, and text that is safe to show on it. */
#pragma once

#include "fawheel/base/text.h"

typedef enum {
    FW_COLOR_AUTO, /* On a terminal, unless NO_COLOR is set. */
    FW_COLOR_ALWAYS,
    FW_COLOR_NEVER,
} fw_color_choice;

typedef struct {
    bool interactive; /* A terminal that can move its cursor. */
    bool color;
    bool unicode; /* The locale is UTF-8. */
    int columns;  /* 80 by 24 when the size is unknown. */
    int rows;
} fw_terminal;

typedef enum {
    FW_STYLE_PLAIN,
    FW_STYLE_BOLD,
    FW_STYLE_DIM,
    FW_STYLE_RED,
    FW_STYLE_GREEN,
    FW_STYLE_YELLOW,
    FW_STYLE_CYAN,
} fw_style;

/* Asks the descriptor and the environment. Ask again to learn of a resize. */
fw_terminal fw_terminal_probe(int fd, fw_color_choice color);

/* Appends `string` without escape sequences. A tab becomes a space, and any other control
 * character or invalid UTF-8 a '?'; so does all but ASCII without `unicode`. Newlines stay.
 * "##[" gets a space, since GitHub's runner obeys it anywhere in a line. */
void fw_text_add_printable(fw_text *text, const char *string, bool unicode);
/* The same, in `style` if the terminal has colour. */
void fw_text_add_styled(fw_text *text, const fw_terminal *terminal, fw_style style,
                        const char *string);

/* Wraps the printable words of any text, as fw_text_add_wrapped() does. */
void fw_text_add_prose(fw_text *text, const char *prose, size_t indent, size_t width);

/* Makes an interactive terminal break the styled lines of `text` between words. It pads them to the
 * edge and adds no newline, so that a command stays one line when it is copied. */
void fw_text_fold(fw_text *text, const fw_terminal *terminal);

/* The columns that one line of printable text takes. It errs on the wide side. */
size_t fw_display_width(const char *string);
/* How many bytes at the start of such a line fit in `columns`. */
size_t fw_display_fit(const char *string, size_t columns);

/* How wide prose should be on it. */
size_t fw_prose_width(const fw_terminal *terminal);
