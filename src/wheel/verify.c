#include "fawheel/wheel/verify.h"

#include <stdlib.h>

#include "checks.h"
#include "fawheel/base/files.h"

#define MOST_PROBLEMS 20
#define PROBLEMS_IN_AN_ERROR 3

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

typedef struct {
    const char *name;
    size_t offset;
} member;

#define MEMBER(field) .name = #field, .offset = offsetof(fw_verdict, field)

static const member texts[] = {{MEMBER(project)}, {MEMBER(version)}, {MEMBER(cpu)},
                               {MEMBER(glibc)},   {MEMBER(glibcxx)}, {MEMBER(manylinux)}};
static const member lists[] = {{MEMBER(extensions)}, {MEMBER(targets)}, {MEMBER(ptx)},
                               {MEMBER(needed)},     {MEMBER(bundled)}, {MEMBER(runpaths)},
                               {MEMBER(problems)},   {MEMBER(warnings)}};

json_t *fw_verdict_document(const fw_verdict *verdict)
{
    json_t *document = json_pack("{sbsIsIss?}", "ok", verdict->problems.count == 0, "members",
                                 (json_int_t)verdict->members, "unpacked_size",
                                 (json_int_t)verdict->unpacked_size, "cxx_abi", verdict->cxx_abi);
    const char *base = (const char *)verdict;
    for (size_t i = 0; i < FW_COUNT(texts); i++)
        json_object_set_new(document, texts[i].name,
                            fw_json_text(*(char *const *)(base + texts[i].offset)));
    for (size_t i = 0; i < FW_COUNT(lists); i++)
        json_object_set_new(document, lists[i].name,
                            fw_json_strings((const fw_strings *)(base + lists[i].offset)));
    return document;
}

void fw_verdict_clear(fw_verdict *verdict)
{
    char *base = (char *)verdict;
    for (size_t i = 0; i < FW_COUNT(texts); i++)
        fw_free_pointer(base + texts[i].offset);
    for (size_t i = 0; i < FW_COUNT(lists); i++)
        fw_strings_clear((fw_strings *)(base + lists[i].offset));
    *verdict = (fw_verdict){0};
}
