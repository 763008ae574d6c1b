#include "checks.h"

#define MOST_PROBLEMS 20

void fw_add_problem(const fw_examination *exam, const char *format, ...)
{
    fw_strings *problems = &exam->verdict->problems;
    if (problems->count == MOST_PROBLEMS)
        fw_strings_add(problems, "and more");
    if (problems->count > MOST_PROBLEMS)
        return;
    va_list arguments;
    va_start(arguments, format);
    fw_strings_take(problems, fw_vformat(format, arguments));
    va_end(arguments);
}
