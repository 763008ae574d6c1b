/* A release's notes: fawheel's section lists its wheels, and those that it was meant to have. */
#ifndef FAWHEEL_PAGES_NOTES_H
#define FAWHEEL_PAGES_NOTES_H

#include "fawheel/store/github/publisher.h"

/* Keeps all that stands outside the section, and stays within FW_LONGEST_NOTES. */
fw_notes_writer fw_notes_update;

/* Appends the names of the wheels that the release's notes list as missing. */
void fw_notes_missing(const fw_release *release, fw_strings *names);

#endif
