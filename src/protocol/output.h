/* Following the driver's output: events move the display, and the rest is the log. */
#pragma once

#include <stdio.h>

#include "fawheel/executor/executor.h"

/* The caller fills the first four members, which stay its own, and zeroes the rest. */
typedef struct {
    const char *title;
    FILE *log; /* May be NULL. */
    fw_progress *progress;
    fw_progress_row *row;

    char *stage;
    fw_error reported;  /* The driver's own account of its failure, */
    bool out_of_memory; /* and whether memory was the cause. */
    bool survived_oom;
    fw_strings excerpt; /* The lines that came with its account; else the last ones of the log. */
    fw_text shell;      /* The command that enters a failed job. */
} fw_driver_output;

/* Its context is an fw_driver_output. */
fw_line_function fw_driver_output_add;
/* Fills `err` with the best account of a driver that ended badly. Returns false. */
bool fw_driver_output_explain(const fw_driver_output *output, const fw_executor *executor,
                              fw_exit exit, fw_error *err);
void fw_driver_output_clear(fw_driver_output *output);
