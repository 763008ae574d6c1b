/* What is known about torch builds, toolkits, images and flash-attention's tags. */
#ifndef FAWHEEL_PROJECT_FACTS_H
#define FAWHEEL_PROJECT_FACTS_H

#include "fawheel/base/error.h"

typedef struct fw_facts fw_facts;

/* The built-in facts, extended by the file at `path` unless that is NULL. */
FW_MUST_USE fw_facts *fw_facts_load(const char *path, fw_error *err);
/* The same for a file already read; `path` names it in messages. */
FW_MUST_USE fw_facts *fw_facts_parse(const char *bytes, size_t length, const char *path,
                                     fw_error *err);

void fw_facts_free(fw_facts *facts);
#define FW_AUTO_FACTS FW_AUTO(fw_facts_release)
void fw_facts_release(fw_facts **facts);

#endif
