#include "fawheel/term/terminal.h"

#include <stdint.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "fawheel/base/encoding.h"

#define ESCAPE '\033'
#define WIDEST_PROSE 100
#define NARROWEST_PROSE 50
#define HANGING_INDENT 2

/* Reads the variables itself: setlocale() would change how the whole program parses text. */
static bool locale_is_utf8(void)
{
    static const char *const variables[] = {"LC_ALL", "LC_CTYPE", "LANG"};
    for (size_t i = 0; i < FW_COUNT(variables); i++) {
        const char *locale = fw_getenv(variables[i]);
        if (locale)
            return strcasestr(locale, "utf-8") || strcasestr(locale, "utf8");
    }
    return false;
}

fw_terminal fw_terminal_probe(int fd, fw_color_choice color)
{
    const char *type = fw_getenv("TERM");
    bool interactive = isatty(fd) && type && !fw_equal(type, "dumb");
    struct winsize size;
    bool sized = ioctl(fd, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 && size.ws_row > 0;
    return (fw_terminal){
        .interactive = interactive,
        .color = color == FW_COLOR_AUTO ? interactive && !fw_getenv("NO_COLOR")
                                        : color == FW_COLOR_ALWAYS,
        .unicode = locale_is_utf8(),
        .columns = sized ? size.ws_col : 80,
        .rows = sized ? size.ws_row : 24,
    };
}

/* Steps over a control sequence or a title, as ECMA-48 frames them, from just after its ESC. */
static const char *skip_escape(const char *cursor)
{
    if (*cursor == '[') {
        for (cursor++; *cursor >= ' ' && *cursor <= '?';)
            cursor++;
        return cursor + (*cursor >= '@' && *cursor <= '~');
    }
    if (*cursor == ']') {
        cursor += strcspn(cursor, "\a\033\n");
        return cursor + (*cursor == '\a');
    }
    return cursor + (*cursor >= '0' && *cursor <= '~');
}

static bool is_printable(uint32_t code, bool unicode)
{
    bool breaks_or_reorders =
        (code >= 0x2028 && code <= 0x202E) || (code >= 0x2066 && code <= 0x2069);
    if (code < 0x7F)
        return code >= ' ' || code == '\n';
    return unicode && code >= 0xA0 && code != FW_NOT_A_CHARACTER && !breaks_or_reorders;
}

void fw_text_add_printable(fw_text *text, const char *string, bool unicode)
{
    while (*string) {
        const char *start = string;
        uint32_t code = fw_next_character(&string);
        if (code == ESCAPE)
            string = skip_escape(string);
        else if (fw_starts_with(start, "#[") && text->length && text->data[text->length - 1] == '#')
            fw_text_add(text, "# ");
        else if (is_printable(code, unicode))
            fw_text_add_n(text, start, (size_t)(string - start));
        else if (code != '\r' || (*string && *string != '\n'))
            fw_text_add(text, code == '\t' || code == '\r' ? " " : "?");
    }
}

void fw_text_add_prose(fw_text *text, const char *prose, size_t indent, size_t width)
{
    FW_AUTO_TEXT fw_text printable = {0};
    fw_text_add_printable(&printable, prose, true);
    FW_AUTO_STRINGS fw_strings words = {0};
    fw_strings_split(&words, fw_text_string(&printable), " \n");
    fw_text_add_wrapped(text, &words, indent, width, "");
}

void fw_text_add_styled(fw_text *text, const fw_terminal *terminal, fw_style style,
                        const char *string)
{
    static const char *const codes[] = {
        [FW_STYLE_BOLD] = "1",   [FW_STYLE_DIM] = "2",     [FW_STYLE_RED] = "1;31",
        [FW_STYLE_GREEN] = "32", [FW_STYLE_YELLOW] = "33", [FW_STYLE_CYAN] = "36",
    };
    bool styled = terminal->color && style != FW_STYLE_PLAIN && *string;
    if (styled)
        fw_text_printf(text, "\033[%sm", codes[style]);
    fw_text_add_printable(text, string, terminal->unicode);
    if (styled)
        fw_text_add(text, "\033[0m");
}

/* Too wide only leaves a gap, while too narrow makes a line wrap. So everything counts double
 * but the alphabets, punctuation and line-drawing characters. */
static size_t character_width(uint32_t code)
{
    bool narrow =
        code < 0x1100 || (code >= 0x1E00 && code < 0x2300) || (code >= 0x2500 && code < 0x25A0);
    return narrow ? 1 : 2;
}

size_t fw_display_width(const char *string)
{
    size_t width = 0;
    while (*string)
        width += character_width(fw_next_character(&string));
    return width;
}

size_t fw_display_fit(const char *string, size_t columns)
{
    const char *end = string;
    size_t width = 0;
    for (const char *next = end; *next; end = next) {
        width += character_width(fw_next_character(&next));
        if (width > columns)
            break;
    }
    return (size_t)(end - string);
}

static size_t styled_width(const char *word)
{
    FW_AUTO_TEXT fw_text bare = {0};
    fw_text_add_printable(&bare, word, true);
    return fw_display_width(fw_text_string(&bare));
}

void fw_text_fold(fw_text *text, const fw_terminal *terminal)
{
    if (!terminal->interactive)
        return;
    FW_AUTO_FREE char *lines = fw_text_take(text);
    size_t edge = (size_t)terminal->columns;
    size_t column = 0;
    size_t indent = 0;
    for (const char *at = lines; *at;) {
        size_t gap = strspn(at, " ");
        FW_AUTO_FREE char *word = fw_copy_n(at + gap, strcspn(at + gap, " \n"));
        size_t width = styled_width(word);
        indent = column ? indent : gap + HANGING_INDENT;
        at += gap + strlen(word);
        if (column && column + gap + width > edge && indent + width <= edge)
            gap = edge - column + indent;
        fw_text_printf(text, "%*s%s%s", (int)gap, "", word, *at == '\n' ? "\n" : "");
        column += gap + width;
        column = *at == '\n' || !column ? 0 : (column - 1) % edge + 1;
        at += *at == '\n';
    }
}

size_t fw_prose_width(const fw_terminal *terminal)
{
    int width = terminal->columns < WIDEST_PROSE ? terminal->columns : WIDEST_PROSE;
    return width > NARROWEST_PROSE ? width : NARROWEST_PROSE;
}
