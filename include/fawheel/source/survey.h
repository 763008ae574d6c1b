/* What the files of an ordinary extension say of it, read without running any. */
#pragma once

#include "fawheel/source/source.h"

/* All zeroes is empty. The texts are NULL where the files do not tell. */
typedef struct {
    char *name;
    char *version;
    char *directory; /* That of its setup.py. */
    fw_strings submodules;
    fw_strings force_variables; /* With which setup.py compiles, and downloads no wheel. */
    fw_strings build_requires;  /* Besides those that every job has. */
    fw_strings toolkit_libraries;
    bool knows_rocm;
} fw_survey;

#define FW_AUTO_SURVEY FW_AUTO(fw_survey_clear)
void fw_survey_clear(fw_survey *survey);

/* Fills the zeroed `survey`. With a NULL `directory`, it looks for the setup.py. Fails with the
 * reason for a source that fawheel surely cannot drive, such as one that builds with CMake. */
FW_MUST_USE bool fw_source_survey(const fw_source *source, const char *directory, fw_survey *survey,
                                  fw_error *err);
