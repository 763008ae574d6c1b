/* How a row of the progress display ends. */
#pragma once

typedef enum {
    FW_ROW_OK,
    FW_ROW_FAILED,
    FW_ROW_SKIPPED,
} fw_row_outcome;
