#include "fingerprint.h"

/* Marks that no byte of a text can equal. */
enum {
    END = 256,
    ABSENT
};

/* A step of FNV-1a, with a shift that lets the high bits reach the low ones. */
static uint64_t mix(uint64_t print, uint64_t value)
{
    print = (print ^ value) * UINT64_C(0x100000001B3);
    return print ^ (print >> 29);
}

uint64_t fw_fingerprint_text(uint64_t print, const char *text)
{
    for (const char *letter = text; letter && *letter; letter++)
        print = mix(print, (unsigned char)*letter);
    return mix(print, text ? END : ABSENT);
}

uint64_t fw_fingerprint_strings(uint64_t print, const fw_strings *list)
{
    FW_EACH (item, *list)
        print = fw_fingerprint_text(print, *item);
    return mix(print, END);
}

uint64_t fw_fingerprint_json(uint64_t print, json_t *value)
{
    for (size_t i = 0; i < json_array_size(value); i++)
        print = fw_fingerprint_json(print, json_array_get(value, i));
    uint64_t members = 0;
    for (void *at = json_object_iter(value); at; at = json_object_iter_next(value, at))
        members += fw_fingerprint_json(fw_fingerprint_text(0, json_object_iter_key(at)),
                                       json_object_iter_value(at));
    return fw_fingerprint_text(mix(print, members), json_string_value(value));
}
