#include "fawheel/wheel/verdict.h"

typedef struct {
    const char *name;
    size_t offset;
} member;

#define MEMBER(field) .name = #field, .offset = offsetof(fw_verdict, field)

static const member texts[] = {{MEMBER(project)}, {MEMBER(version)}, {MEMBER(cpu)},
                               {MEMBER(glibc)},   {MEMBER(glibcxx)}, {MEMBER(manylinux)},
                               {MEMBER(signer)}};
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
