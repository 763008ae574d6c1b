#include "events.h"

static const struct {
    const char *name;
    const char *text_key;
} kinds[] = {
    [FW_EVENT_STAGE] = {"stage", "stage"},     [FW_EVENT_DETAIL] = {"detail", "text"},
    [FW_EVENT_KERNELS] = {"kernels", "event"}, [FW_EVENT_WARNING] = {"warning", "text"},
    [FW_EVENT_ERROR] = {"error", "message"},
};

bool fw_event_read(const char *line, size_t length, fw_event *event)
{
    json_t *document = event->document = json_loadb(line, length, 0, NULL);
    const char *name = fw_json_string(document, "event");
    for (fw_event_kind kind = FW_EVENT_STAGE; kind < FW_COUNT(kinds); kind++) {
        if (!fw_equal(name, kinds[kind].name))
            continue;
        event->text = fw_json_string(document, kinds[kind].text_key);
        event->kind = event->text ? kind : FW_EVENT_UNKNOWN;
    }
    event->hint = fw_json_string(document, "hint");
    event->out_of_memory = fw_equal(fw_json_string(document, "cause"), "out-of-memory");
    event->kernels = (fw_kernel_counts){
        .done = (int)fw_json_integer(document, "done"),
        .total = (int)fw_json_integer(document, "total"),
        .cached = (int)fw_json_integer(document, "hits"),
        .seconds_left = fw_json_number(document, "seconds_left"),
        .uncached = (int)fw_json_integer(document, "uncached"),
    };
    FW_EACH_ITEM (text, json_object_get(document, "excerpt"))
        if (json_is_string(text))
            fw_strings_add(&event->excerpt, json_string_value(text));
    return name != NULL;
}

void fw_event_clear(fw_event *event)
{
    fw_strings_clear(&event->excerpt);
    json_decref(event->document);
}
