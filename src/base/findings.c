#include "fawheel/base/findings.h"

#include <stdlib.h>

#include "fawheel/base/text.h"

void fw_findings_clear(fw_findings *findings)
{
    FW_EACH (finding, *findings)
        fw_error_clear(&finding->words);
    free(findings->items);
    *findings = (fw_findings){0};
}

fw_error *fw_findings_add(fw_findings *findings, const char *check, fw_health health,
                          const char *format, ...)
{
    FW_AUTO_FREE char *text = NULL;
    FW_FORMAT_ARGUMENTS(text, format);
    fw_finding *finding = FW_APPEND(*findings);
    *finding = (fw_finding){.check = check, .health = health};
    fw_fail(&finding->words, FW_ERROR_FAILED, "%s", text);
    return &finding->words;
}
