/* A program such as ssh, whose standard input and output stand in for a connection. */
#pragma once

#include "easy_handle.h"

/* All zeroes is none. */
typedef struct {
    const char *const *command;
    int listener;
    pid_t pid;
    int complaints; /* Its standard error. */
    int problem;    /* Why it could not be started, as an errno. */
} fw_relay;

/* Makes the handle connect to the relay. */
void fw_relay_attach(fw_relay *relay, const char *const *command, CURL *easy);
/* Starts the command once the handle has connected. Call it after each step of the transfer. */
void fw_relay_serve(fw_relay *relay);
/* An FW_ERROR_UNREACHABLE in the program's own words, or else with `cause`. Returns false. */
bool fw_relay_fail(const fw_relay *relay, const char *cause, fw_error *err);
void fw_relay_end(fw_relay *relay);
