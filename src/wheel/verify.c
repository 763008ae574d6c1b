#include "fawheel/wheel/verify.h"

#include "checks.h"
#include "fawheel/base/files.h"

#define PROBLEMS_IN_AN_ERROR 3

bool fw_wheel_examine(const char *path, fw_expectations expected, fw_verdict *verdict,
                      const fw_cancel *cancel, fw_error *err)
{
    FW_AUTO_WHEEL_NAME fw_wheel_name name = {0};
    FW_AUTO_ERROR fw_error problem = {0};
    if (!fw_wheel_name_parse(expected.name ? expected.name : fw_base_name(path), &name, &problem)) {
        fw_strings_add(&verdict->problems, problem.message);
        return true;
    }
    FW_AUTO(fw_wheel_contents_clear) fw_wheel_contents contents = {0};
    if (!fw_wheel_contents_read(path, &contents, &verdict->problems, cancel, err))
        return false;
    if (!contents.whole)
        return true;
    verdict->members = contents.files.count;
    verdict->unpacked_size = contents.unpacked_size;
    const fw_examination exam = {&name, &contents, expected, verdict};
    fw_check_metadata(&exam);
    fw_check_record(&exam);
    fw_check_libraries(&exam);
    fw_check_runtime(&exam);
    fw_check_kernels(&exam);
    return true;
}

bool fw_wheel_verify(const char *path, fw_expectations expected, const fw_cancel *cancel,
                     fw_error *err)
{
    FW_AUTO_VERDICT fw_verdict verdict = {0};
    if (!fw_wheel_examine(path, expected, &verdict, cancel, err))
        return false;
    if (!verdict.problems.count)
        return true;
    fw_strings first = verdict.problems;
    first.count = first.count < PROBLEMS_IN_AN_ERROR ? first.count : PROBLEMS_IN_AN_ERROR;
    FW_AUTO_FREE char *text = fw_strings_join(&first, "; ");
    return fw_fail(err, FW_ERROR_FAILED, "the wheel is bad: %s%s", text,
                   first.count < verdict.problems.count ? "; and more" : "");
}
