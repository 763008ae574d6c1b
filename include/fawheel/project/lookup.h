/* Questions to the facts. Answers are borrowed; docs/matrix.md describes their fields. */
#ifndef FAWHEEL_PROJECT_LOOKUP_H
#define FAWHEEL_PROJECT_LOOKUP_H

#include "fawheel/base/json.h"
#include "fawheel/project/facts.h"

/* An entry, or the one that stands in for a version that has none. */
typedef struct {
    const json_t *entry;
    const char *name; /* The entry's own. */
    bool exact;
} fw_facts_entry;

/* With everything that it inherits. `version` is a release, or "fa3:" and a commit. */
fw_facts_entry fw_facts_tag(const fw_facts *facts, const char *version);
/* The first release after `version` whose `backend` takes this toolkit, or NULL. */
const char *fw_facts_later_tag(const fw_facts *facts, const char *version, const char *backend,
                               const char *toolkit);
/* `exact` means that the minor version is known. */
fw_facts_entry fw_facts_torch(const fw_facts *facts, const char *version);
/* The entry of the minor version in the table "cuda" or "rocm", or NULL. */
const json_t *fw_facts_toolkit(const fw_facts *facts, const char *table, const char *version);
/* Whether no known torch is for this Python or a later one. */
bool fw_facts_python_is_new(const fw_facts *facts, const char *python);

json_t *fw_facts_table(const fw_facts *facts, const char *name);
const char *fw_facts_default(const fw_facts *facts, const char *name);

/* Arrays of strings, of which NULL is an empty one. */
bool fw_list_has(const json_t *list, const char *word);
const char *fw_list_item(const json_t *list, size_t index);
void fw_list_append_to(const json_t *list, fw_strings *out);
/* "a, b, c", or "none". */
FW_MUST_USE char *fw_list_phrase(const json_t *list);

/* "12.8" for "12.8.1". */
FW_MUST_USE char *fw_minor_version(const char *version);

#endif
