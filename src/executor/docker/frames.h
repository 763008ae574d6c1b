/* A container's log: frames of two interleaved streams, which can be read again from the start.
 *
 * A frame is a byte for its stream, three zeroes, a 32-bit big-endian length, and that many bytes.
 * Frames end anywhere in a line, and network reads anywhere in a frame. */
#pragma once

#include "executor/lines.h"

typedef struct {
    fw_lines lines;
    uint64_t position; /* Bytes of this stream in the current reading. */
    uint64_t taken;    /* Bytes of it that `lines` has had, in all readings. */
} fw_frame_stream;

typedef struct {
    unsigned char header[8];
    size_t header_length;
    size_t payload_left;
    fw_frame_stream out, err;
    fw_text complaint; /* The payload of a frame in which the engine reports a failure. */
} fw_frames;

fw_frames fw_frames_make(fw_line_function *on_line, void *context);
/* Fails on bytes that are no frame, and on the engine's own complaint. */
FW_MUST_USE bool fw_frames_feed(fw_frames *frames, const char *bytes, size_t length, fw_error *err);
/* Whether the bytes so far end between two frames. */
bool fw_frames_complete(const fw_frames *frames);
/* The next bytes are the start of the same log. What was taken before will be skipped. */
void fw_frames_rewind(fw_frames *frames);
/* Delivers last lines that have no ending. */
void fw_frames_finish(fw_frames *frames);
void fw_frames_clear(fw_frames *frames);
