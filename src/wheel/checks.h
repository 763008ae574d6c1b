/* The parts of a verdict. Each adds what it finds and what is wrong. Pure. */
#pragma once

#include "contents.h"
#include "fawheel/wheel/name.h"
#include "fawheel/wheel/verdict.h"

/* All of it is borrowed. */
typedef struct {
    const fw_wheel_name *name;
    const fw_wheel_contents *contents;
    fw_expectations expected;
    fw_verdict *verdict;
} fw_examination;

/* The name against METADATA and WHEEL. */
void fw_check_metadata(const fw_examination *exam);
/* Every member against RECORD. */
void fw_check_record(const fw_examination *exam);
/* Extensions against the name's CPU and Python; and what the libraries load. */
void fw_check_libraries(const fw_examination *exam);
/* glibc and libstdc++ against the manylinux tag. */
void fw_check_runtime(const fw_examination *exam);
/* GPU targets; and what a known project's wheel must hold and must not. After the others. */
void fw_check_kernels(const fw_examination *exam);

FW_PRINTF(2) void fw_add_problem(const fw_examination *exam, const char *format, ...);
