#include "frames.h"

#include <string.h>

enum {
    ENGINE_COMPLAINT = 3,
    LONGEST_COMPLAINT = 65536
};

fw_frames fw_frames_make(fw_line_function *on_line, void *context)
{
    return (fw_frames){
        .out.lines = {.on_line = on_line, .context = context, .stream = FW_STREAM_OUT},
        .err.lines = {.on_line = on_line, .context = context, .stream = FW_STREAM_ERR},
    };
}

static bool parse_header(fw_frames *frames, fw_error *err)
{
    const unsigned char *header = frames->header;
    frames->payload_left =
        (size_t)header[4] << 24 | (size_t)header[5] << 16 | (size_t)header[6] << 8 | header[7];
    bool known = header[0] == FW_STREAM_OUT || header[0] == FW_STREAM_ERR ||
                 (header[0] == ENGINE_COMPLAINT && frames->payload_left <= LONGEST_COMPLAINT);
    return (known && !header[1] && !header[2] && !header[3]) ||
           fw_fail(err, FW_ERROR_FAILED, "the engine sent a malformed log");
}

static void take_payload(fw_frames *frames, const char *bytes, size_t length)
{
    frames->payload_left -= length;
    if (frames->header[0] == ENGINE_COMPLAINT) {
        fw_text_add_n(&frames->complaint, bytes, length);
        return;
    }
    fw_frame_stream *stream = frames->header[0] == FW_STREAM_OUT ? &frames->out : &frames->err;
    stream->position += length;
    if (stream->position > stream->taken) {
        size_t fresh = (size_t)(stream->position - stream->taken);
        fw_lines_feed(&stream->lines, bytes + (length - fresh), fresh);
        stream->taken = stream->position;
    }
}

bool fw_frames_feed(fw_frames *frames, const char *bytes, size_t length, fw_error *err)
{
    for (const char *end = bytes + length; bytes < end;) {
        if (frames->header_length < sizeof frames->header) {
            frames->header[frames->header_length++] = (unsigned char)*bytes++;
            if (frames->header_length < sizeof frames->header)
                continue;
            if (!parse_header(frames, err))
                return false;
        }
        size_t available = (size_t)(end - bytes);
        size_t count = available < frames->payload_left ? available : frames->payload_left;
        take_payload(frames, bytes, count);
        bytes += count;
        if (frames->payload_left > 0)
            continue;
        frames->header_length = 0;
        const char *complaint = fw_text_string(&frames->complaint);
        if (frames->header[0] == ENGINE_COMPLAINT)
            return fw_fail(err, FW_ERROR_FAILED, "%.*s", (int)strcspn(complaint, "\n"), complaint);
    }
    return true;
}

bool fw_frames_complete(const fw_frames *frames)
{
    return frames->header_length == 0;
}

void fw_frames_rewind(fw_frames *frames)
{
    frames->header_length = 0;
    frames->out.position = frames->err.position = 0;
    fw_text_clear(&frames->complaint);
}

void fw_frames_finish(fw_frames *frames)
{
    fw_lines_finish(&frames->out.lines);
    fw_lines_finish(&frames->err.lines);
}

void fw_frames_clear(fw_frames *frames)
{
    fw_lines_clear(&frames->out.lines);
    fw_lines_clear(&frames->err.lines);
    fw_text_clear(&frames->complaint);
}
