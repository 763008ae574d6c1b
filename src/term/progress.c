#include "fawheel/term/progress.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "fawheel/base/cancel.h"
#include "fawheel/base/files.h"
#include "progress_view.h"

#define TICK_NANOSECONDS 250000000L
#define LONGEST_LINE 500 /* Columns kept of a title, stage or detail. */

/* Between frames the cursor rests at the top of the live area. So erasing needs no count of its
 * lines, which a terminal changes when it rewraps them on a resize. The space keeps tmux from
 * taking this for "clear the screen", which it would save in its history. */
#define ERASE_LIVE_AREA "\r\033[2K \033[J\r"
#define WRAP_OFF "\033[?7l"
#define WRAP_ON "\033[?7h"

struct fw_progress_row {
    fw_row_view view; /* First, so that the view's list can hold the rows. */
    fw_progress *owner;
};

struct fw_progress {
    int fd;
    fw_progress_mode mode;
    fw_color_choice color;
    bool unicode;
    bool ticking;
    pthread_t ticker;

    pthread_mutex_t lock; /* Guards what follows, the rows and the descriptor. */
    pthread_cond_t closed;
    bool is_closed;
    fw_terminal terminal;
    fw_progress_view view;
    fw_text frame; /* The live area as it stands on the screen. */
};

static void emit(const fw_progress *self, const fw_text *bytes)
{
    /* A terminal that has gone is no reason to stop a build. */
    bool written = fw_write_all(self->fd, bytes->data, bytes->length);
    (void)written;
}

/* Writes the `lasting` lines and the live area below them, in one piece so as not to flicker. */
static void redraw(fw_progress *self, const char *lasting)
{
    fw_terminal before = self->terminal;
    self->terminal = fw_terminal_probe(self->fd, self->color);
    bool resized = before.columns != self->terminal.columns || before.rows != self->terminal.rows;
    FW_AUTO_TEXT fw_text previous = self->frame;
    self->frame = (fw_text){0};
    if (!self->is_closed)
        fw_view_live(&self->view, &self->terminal, fw_now(), &self->frame);
    const char *frame = fw_text_string(&self->frame);
    if (!*lasting && !resized && fw_equal(frame, fw_text_string(&previous)))
        return;

    size_t height = 0;
    for (const char *byte = frame; *byte; byte++)
        height += *byte == '\n';
    FW_AUTO_TEXT fw_text bytes = {0};
    fw_text_printf(&bytes, "%s%s", previous.length ? ERASE_LIVE_AREA : "", lasting);
    if (height > 0)
        fw_text_printf(&bytes, WRAP_OFF "%s" WRAP_ON "\033[%zuA", frame, height);
    emit(self, &bytes);
}

/* Writes printable lines that stay. In a log each starts with the time, which also keeps a CI
 * runner from reading a quoted "::command" as its own. */
static void print_lasting(fw_progress *self, const char *text)
{
    char stamp[sizeof "00:00:00 "] = "";
    struct tm local;
    if (self->mode == FW_PROGRESS_PLAIN && localtime_r(&(time_t){time(NULL)}, &local))
        strftime(stamp, sizeof stamp, "%H:%M:%S ", &local);
    FW_AUTO_TEXT fw_text lines = {0};
    while (*text) {
        size_t length = strcspn(text, "\n");
        fw_text_printf(&lines, "%s%.*s\n", stamp, (int)length, text);
        text += length + (text[length] == '\n');
    }
    fw_text_fold(&lines, &self->terminal);
    if (self->mode == FW_PROGRESS_TTY)
        redraw(self, fw_text_string(&lines));
    else
        emit(self, &lines);
}

static void log_row(fw_progress *self, fw_row_view *row)
{
    if (self->mode != FW_PROGRESS_PLAIN)
        return;
    row->logged = fw_now();
    row->changed = false;
    FW_AUTO_TEXT fw_text line = {0};
    fw_view_plain(row, row->logged, &line);
    print_lasting(self, line.data);
}

static void *tick(void *context)
{
    fw_progress *self = context;
    pthread_mutex_lock(&self->lock);
    while (!self->is_closed) {
        if (self->mode == FW_PROGRESS_TTY)
            redraw(self, "");
        FW_EACH (row, self->view.rows)
            if (fw_view_is_due(*row, fw_now()))
                log_row(self, *row);
        struct timespec next;
        clock_gettime(CLOCK_REALTIME, &next);
        next.tv_sec += (next.tv_nsec + TICK_NANOSECONDS) / 1000000000L;
        next.tv_nsec = (next.tv_nsec + TICK_NANOSECONDS) % 1000000000L;
        pthread_cond_timedwait(&self->closed, &self->lock, &next);
    }
    pthread_mutex_unlock(&self->lock);
    return NULL;
}

static bool in_ci(void)
{
    const char *value = fw_getenv("CI");
    return value && !fw_equal(value, "false") && !fw_equal(value, "0");
}

fw_progress *fw_progress_new(int fd, fw_progress_mode mode, fw_color_choice color)
{
    fw_progress *self = fw_alloc(sizeof *self);
    self->fd = fd;
    self->color = color;
    self->terminal = fw_terminal_probe(fd, color);
    self->unicode = self->terminal.unicode;
    self->mode = mode;
    if (mode == FW_PROGRESS_AUTO)
        self->mode = self->terminal.interactive && !in_ci() ? FW_PROGRESS_TTY : FW_PROGRESS_PLAIN;
    pthread_mutex_init(&self->lock, NULL);
    pthread_cond_init(&self->closed, NULL);
    self->ticking =
        mode != FW_PROGRESS_NONE && pthread_create(&self->ticker, NULL, tick, self) == 0;
    return self;
}

static void free_row(fw_row_view *row)
{
    free(row->title);
    free(row->stage);
    free(row->detail);
    free(row);
}

void fw_progress_free(fw_progress **display)
{
    fw_progress *progress = FW_STEAL(*display);
    if (!progress)
        return;
    pthread_mutex_lock(&progress->lock);
    progress->is_closed = true;
    if (progress->mode == FW_PROGRESS_TTY)
        redraw(progress, "");
    pthread_cond_signal(&progress->closed);
    pthread_mutex_unlock(&progress->lock);
    if (progress->ticking)
        pthread_join(progress->ticker, NULL);

    FW_EACH (row, progress->view.rows)
        free_row(*row);
    free(progress->view.rows.items);
    fw_text_clear(&progress->frame);
    pthread_cond_destroy(&progress->closed);
    pthread_mutex_destroy(&progress->lock);
    free(progress);
}

static char *one_line(const fw_progress *self, const char *text)
{
    FW_AUTO_TEXT fw_text printable = {0};
    fw_text_add_printable(&printable, text ? text : "", self->unicode);
    const char *all = fw_text_string(&printable);
    size_t length = fw_display_fit(all, LONGEST_LINE);
    while (length > 0 && strchr(" \n", all[length - 1]))
        length--;
    FW_AUTO_FREE char *kept = fw_copy_n(all, length);
    return fw_replace(kept, "\n", " ");
}

fw_progress_row *fw_progress_add(fw_progress *progress, const char *title)
{
    fw_progress_row *row = fw_alloc(sizeof *row);
    row->owner = progress;
    row->view = (fw_row_view){
        .title = one_line(progress, title),
        .stage = fw_copy(""),
        .detail = fw_copy(""),
        .started = fw_now(),
        .logged = fw_now(),
    };
    pthread_mutex_lock(&progress->lock);
    *FW_APPEND(progress->view.rows) = &row->view;
    pthread_mutex_unlock(&progress->lock);
    return row;
}

/* Takes `text`, and tells whether it differs from what the field held. */
static bool replace_field(char **field, char *text)
{
    FW_AUTO_FREE char *old = *field;
    *field = text;
    return !fw_equal(old, text);
}

void fw_progress_stage(fw_progress_row *row, const char *stage, const char *detail)
{
    fw_progress *self = row->owner;
    pthread_mutex_lock(&self->lock);
    row->view.changed |= replace_field(&row->view.detail, one_line(self, detail));
    if (replace_field(&row->view.stage, one_line(self, stage))) {
        row->view.counts = (fw_row_counts){0};
        log_row(self, &row->view);
    }
    pthread_mutex_unlock(&self->lock);
}

static void set_counts(fw_progress_row *row, fw_row_counts counts)
{
    pthread_mutex_lock(&row->owner->lock);
    fw_row_counts before = row->view.counts;
    row->view.counts = counts;
    row->view.changed |= counts.done != before.done || counts.total != before.total;
    /* The first count says how much there is to compile, which a log should not wait for. */
    if (counts.unit == FW_COUNTING_KERNELS && before.unit != FW_COUNTING_KERNELS)
        log_row(row->owner, &row->view);
    pthread_mutex_unlock(&row->owner->lock);
}

void fw_progress_kernels(fw_progress_row *row, fw_kernel_counts counts)
{
    double ends = counts.seconds_left > 0 ? fw_now() + counts.seconds_left : 0;
    set_counts(row, (fw_row_counts){FW_COUNTING_KERNELS, counts.done, counts.total, counts.cached,
                                    ends, counts.uncached});
}

void fw_progress_bytes(void *row, int64_t done, int64_t total)
{
    set_counts(row, (fw_row_counts){.unit = FW_COUNTING_BYTES, .done = done, .total = total});
}

void fw_progress_finish(fw_progress_row *row, fw_row_outcome outcome, const char *text)
{
    fw_progress *self = row->owner;
    FW_AUTO_FREE char *remark = one_line(self, text);
    FW_AUTO_TEXT fw_text line = {0};
    pthread_mutex_lock(&self->lock);
    size_t kept = 0;
    FW_EACH (other, self->view.rows)
        if (*other != &row->view)
            self->view.rows.items[kept++] = *other;
    self->view.rows.count = kept;
    fw_view_outcome(&row->view, outcome, remark, &self->terminal, fw_now(), &line);
    if (self->mode != FW_PROGRESS_NONE)
        print_lasting(self, line.data);
    pthread_mutex_unlock(&self->lock);
    free_row(&row->view);
}

void fw_progress_queued(fw_progress *progress, size_t count)
{
    pthread_mutex_lock(&progress->lock);
    progress->view.queued = count;
    pthread_mutex_unlock(&progress->lock);
}

/* Prints `message` after `label`, then the hint if there is one. */
static void announce(fw_progress *self, fw_style style, const char *label, const char *message,
                     const char *hint)
{
    FW_AUTO_TEXT fw_text text = {0};
    pthread_mutex_lock(&self->lock);
    fw_text_add_styled(&text, &self->terminal, style, label);
    fw_text_add_printable(&text, message, true); /* A path keeps its letters in any locale. */
    if (hint) {
        fw_text_add(&text, "\n");
        fw_text_add_styled(&text, &self->terminal, FW_STYLE_CYAN, " hint: ");
        fw_text_add_printable(&text, hint, true);
    }
    print_lasting(self, fw_text_string(&text));
    pthread_mutex_unlock(&self->lock);
}

void fw_progress_note(fw_progress *progress, const char *format, ...)
{
    FW_AUTO_FREE char *message = NULL;
    FW_FORMAT_ARGUMENTS(message, format);
    if (progress->mode != FW_PROGRESS_NONE)
        announce(progress, FW_STYLE_PLAIN, "", message, NULL);
}

void fw_progress_warn(fw_progress *progress, const char *format, ...)
{
    FW_AUTO_FREE char *message = NULL;
    FW_FORMAT_ARGUMENTS(message, format);
    announce(progress, FW_STYLE_YELLOW, "warning: ", message, NULL);
}

void fw_progress_error(fw_progress *progress, const fw_error *err)
{
    announce(progress, FW_STYLE_RED, "error: ", err->message ? err->message : "unknown cause",
             err->hint);
}
