#include "progress_view.h"

#include <inttypes.h>
#include <math.h>

#include "fawheel/base/units.h"

#define LOG_INTERVAL 30.0
#define HEARTBEAT_INTERVAL 300.0 /* Some CI services end a job that stays silent. */

/* A live line reads: title, stage, elapsed, bar, count, time left, remarks. In columns: */
enum {
    NARROWEST_TITLE = 14,
    NARROWEST_STAGE = 7,
    WIDEST_STAGE = 12,
    ELAPSED_WIDTH = sizeof "59m59s" - 1,
    NARROWEST_BAR = 6,
    WIDEST_BAR = 20,
    NUMBERS_WIDTH = sizeof "293/293 59m59s left" - 1,
    NARROWEST_REMARK = 10,
    GAPS = 4,
};

typedef struct {
    int title;
    int stage;
    int bar; /* 0 when there is no room for one. */
} layout;

/* A line being written, which takes no more than `room` further columns. */
typedef struct {
    fw_text *out;
    const fw_terminal *terminal;
    int room;
    int gap; /* Spaces owed before the next field, so that none trail. */
} line;

static int clamp(int value, int least, int most)
{
    return value < least ? least : value > most ? most : value;
}

static int width_of(const char *string)
{
    return (int)fw_display_width(string);
}

/* Cuts to `columns`, marking the cut. */
static char *shorten(const char *string, int columns, const fw_terminal *terminal)
{
    if (width_of(string) <= columns)
        return fw_copy(string);
    if (columns < 1)
        return fw_copy("");
    return fw_format("%.*s%s", (int)fw_display_fit(string, (size_t)columns - 1), string,
                     terminal->unicode ? "…" : "~");
}

/* A job id loses whole parts from its end, where the least telling ones are. */
static char *shorten_title(const char *title, int columns, const fw_terminal *terminal)
{
    if (width_of(title) > columns)
        for (int end = (int)fw_display_fit(title, (size_t)columns - 1); end > columns / 2; end--)
            if (title[end] == '-')
                return fw_format("%.*s%s", end, title, terminal->unicode ? "…" : "~");
    return shorten(title, columns, terminal);
}

/* Writes as much of `string` as fits, in a field at least `width` wide. */
static void put(line *self, fw_style style, const char *string, int width)
{
    FW_AUTO_FREE char *shown = shorten(string, self->room - self->gap, self->terminal);
    int used = width_of(shown);
    if (used > 0) {
        fw_text_printf(self->out, "%*s", self->gap, "");
        fw_text_add_styled(self->out, self->terminal, style, shown);
        self->room -= self->gap + used;
        self->gap = 0;
    }
    self->gap += (used < width ? width - used : 0) + 1;
}

/* Half a number would mislead, so it is written whole or not at all. */
static void put_whole(line *self, fw_style style, const char *string)
{
    if (*string && self->gap + width_of(string) <= self->room)
        put(self, style, string, 0);
}

static void put_bar(line *self, const fw_row_counts *counts, int width)
{
    static const char *const glyphs[2][2] = {{"-", "#"}, {"─", "━"}};
    double share = fmin(fmax((double)counts->done / (double)counts->total, 0), 1);
    int filled = (int)(share * width);
    FW_AUTO_TEXT fw_text done = {0};
    FW_AUTO_TEXT fw_text rest = {0};
    for (int i = 0; i < width; i++)
        fw_text_add(i < filled ? &done : &rest, glyphs[self->terminal->unicode][i < filled]);
    put(self, FW_STYLE_GREEN, fw_text_string(&done), 0);
    self->gap--;
    put(self, FW_STYLE_DIM, fw_text_string(&rest), 0);
}

static char *count_label(const fw_row_counts *counts)
{
    if (counts->unit == FW_COUNTING_KERNELS)
        return fw_format("%" PRId64 "/%" PRId64, counts->done, counts->total);
    if (counts->total <= 0)
        return fw_copy(fw_size_label(counts->done).text);
    return fw_format("%s/%s", fw_size_label(counts->done).text, fw_size_label(counts->total).text);
}

/* Empty once the estimate has run out, when nothing true can be said. */
static char *time_left_label(const fw_row_counts *counts, double now)
{
    if (counts->ends - now < 1 || counts->done >= counts->total)
        return fw_copy("");
    return fw_format("%s left", fw_duration_label(counts->ends - now).text);
}

static char *cache_label(const fw_row_counts *counts)
{
    if (counts->cached > 0 && counts->uncached > 0)
        return fw_format("(%d cached, %d uncached)", counts->cached, counts->uncached);
    if (counts->uncached > 0)
        return fw_format("(%d uncached)", counts->uncached);
    return counts->cached > 0 ? fw_format("(%d cached)", counts->cached) : fw_copy("");
}

static void put_counts(line *self, const fw_row_counts *counts, int bar, double now)
{
    FW_AUTO_FREE char *count = count_label(counts);
    FW_AUTO_FREE char *left = time_left_label(counts, now);
    FW_AUTO_FREE char *cached = cache_label(counts);
    if (bar > 0 && counts->total > 0)
        put_bar(self, counts, bar);
    put_whole(self, FW_STYLE_PLAIN, count);
    put_whole(self, FW_STYLE_PLAIN, left);
    if (*cached)
        put_whole(self, FW_STYLE_DIM, cached);
}

static void put_row(line *self, const fw_row_view *row, const layout *columns, double now)
{
    FW_AUTO_FREE char *title = shorten_title(row->title, columns->title, self->terminal);
    FW_AUTO_FREE char *stage = shorten(row->stage, columns->stage, self->terminal);
    FW_AUTO_FREE char *elapsed =
        fw_format("%*s", ELAPSED_WIDTH, fw_duration_label(now - row->started).text);
    put(self, FW_STYLE_BOLD, title, columns->title);
    put(self, FW_STYLE_CYAN, stage, columns->stage);
    put_whole(self, FW_STYLE_DIM, elapsed);
    if (row->counts.unit != FW_COUNTING_NOTHING)
        put_counts(self, &row->counts, columns->bar, now);
    if (self->room - self->gap >= NARROWEST_REMARK)
        put(self, FW_STYLE_DIM, row->detail, 0);
}

/* The numbers come first, then the titles; the bar takes what remains. */
static layout lay_out(fw_row_view *const *rows, size_t count, const fw_terminal *terminal)
{
    layout columns = {.stage = NARROWEST_STAGE};
    for (size_t i = 0; i < count; i++)
        columns.stage = clamp(width_of(rows[i]->stage), columns.stage, WIDEST_STAGE);
    int spare = terminal->columns - 1 - (columns.stage + ELAPSED_WIDTH + NUMBERS_WIDTH + GAPS);
    int widest_title = clamp(spare - NARROWEST_BAR, NARROWEST_TITLE, INT32_MAX);
    for (size_t i = 0; i < count; i++) {
        FW_AUTO_FREE char *title = shorten_title(rows[i]->title, widest_title, terminal);
        columns.title = clamp(width_of(title), columns.title, widest_title);
    }
    if (spare - columns.title >= NARROWEST_BAR)
        columns.bar = clamp(spare - columns.title, NARROWEST_BAR, WIDEST_BAR);
    return columns;
}

void fw_view_live(const fw_progress_view *view, const fw_terminal *terminal, double now,
                  fw_text *out)
{
    /* The last row and column stay free, or the terminal would scroll or wrap. */
    const line blank = {out, terminal, .room = terminal->columns - 1};
    if (terminal->rows < 2)
        return;
    size_t height = (size_t)terminal->rows - 1;
    bool has_footer = view->queued > 0 || view->rows.count > height;
    size_t shown = view->rows.count < height - has_footer ? view->rows.count : height - has_footer;

    layout columns = lay_out(view->rows.items, shown, terminal);
    for (size_t i = 0; i < shown; i++) {
        line row = blank;
        put_row(&row, view->rows.items[i], &columns, now);
        fw_text_add(out, "\n");
    }
    if (!has_footer)
        return;
    FW_AUTO_TEXT fw_text rest = {0};
    if (shown < view->rows.count)
        fw_text_printf(&rest, "%zu more running", view->rows.count - shown);
    if (view->queued > 0)
        fw_text_printf(&rest, "%s%zu queued", rest.length ? ", " : "", view->queued);
    line footer = blank;
    put(&footer, FW_STYLE_DIM, fw_text_string(&rest), 0);
    fw_text_add(out, "\n");
}

void fw_view_plain(const fw_row_view *row, double now, fw_text *out)
{
    const fw_row_counts *counts = &row->counts;
    fw_text_printf(out, "%s: %s", row->title, *row->stage ? row->stage : "running");
    if (counts->unit != FW_COUNTING_NOTHING) {
        FW_AUTO_FREE char *count = count_label(counts);
        FW_AUTO_FREE char *left = time_left_label(counts, now);
        fw_text_printf(out, ", %s%s", count, counts->unit == FW_COUNTING_KERNELS ? " kernels" : "");
        FW_AUTO_FREE char *cached = cache_label(counts);
        if (*cached)
            fw_text_printf(out, " %s", cached);
        if (*left)
            fw_text_printf(out, ", %s", left);
    }
    if (*row->detail)
        fw_text_printf(out, ", %s", row->detail);
}

bool fw_view_is_due(const fw_row_view *row, double now)
{
    return now - row->logged >= (row->changed ? LOG_INTERVAL : HEARTBEAT_INTERVAL);
}

void fw_view_outcome(const fw_row_view *row, fw_row_outcome outcome, const char *text,
                     const fw_terminal *terminal, double now, fw_text *out)
{
    static const struct {
        const char *word;
        fw_style style;
    } outcomes[] = {
        [FW_ROW_OK] = {"done", FW_STYLE_GREEN},
        [FW_ROW_FAILED] = {"failed", FW_STYLE_RED},
        [FW_ROW_SKIPPED] = {"skipped", FW_STYLE_YELLOW},
    };
    fw_text_printf(out, "%s: ", row->title);
    fw_text_add_styled(out, terminal, outcomes[outcome].style, outcomes[outcome].word);
    if (outcome != FW_ROW_SKIPPED)
        fw_text_printf(out, " after %s", fw_duration_label(now - row->started).text);
    if (*text)
        fw_text_printf(out, ", %s", text);
}
