/* Bytes in any pieces become whole lines. */
#pragma once

#include "fawheel/executor/executor.h"

#define FW_LINE_LIMIT ((size_t)4 << 20)

typedef struct {
    fw_line_function *on_line; /* May be NULL. */
    void *context;
    fw_stream stream;
    fw_text pending;
} fw_lines;

void fw_lines_feed(fw_lines *lines, const char *bytes, size_t length);
/* Delivers a last line that has no ending. */
void fw_lines_finish(fw_lines *lines);
void fw_lines_clear(fw_lines *lines);
