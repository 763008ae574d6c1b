/* How a row of the progress display ends. */
#ifndef FAWHEEL_TERM_ROW_OUTCOME_H
#define FAWHEEL_TERM_ROW_OUTCOME_H

typedef enum {
    FW_ROW_OK,
    FW_ROW_FAILED,
    FW_ROW_SKIPPED,
} fw_row_outcome;

#endif
