/* JSON as people write it, with the place of every value.
 *
 * jansson cannot serve here: it reads 3.10 as 3.1, refuses comments and keeps no places. */
#pragma once

#include "fawheel/base/json.h"

typedef struct {
    const char *origin; /* A file's name or a flag, borrowed. */
    int line;           /* From 1; 0 for a flag. */
    int column;
} fw_place;

typedef enum {
    FW_NODE_NULL,
    FW_NODE_FALSE,
    FW_NODE_TRUE,
    FW_NODE_TEXT, /* A string, or a number just as it was typed. */
    FW_NODE_LIST,
    FW_NODE_OBJECT,
} fw_node_kind;

typedef struct fw_node {
    fw_node_kind kind;
    fw_place place;
    char *text; /* Valid UTF-8. */
    char *key;  /* For a member of an object; unique within it. */
    fw_place key_place;
    FW_ARRAY(struct fw_node) children;
} fw_node;

#define FW_AUTO_NODE FW_AUTO(fw_node_clear)
void fw_node_clear(fw_node *node);

/* Reads one object in UTF-8 or UTF-16, with any line ends, comments and trailing commas.
 * `root` must be cleared even after a failure. */
FW_MUST_USE bool fw_document_parse(const char *bytes, size_t length, const char *origin,
                                   fw_node *root, fw_error *err);

/* An FW_ERROR_USAGE whose message begins with the place. Returns false. */
FW_PRINTF(3) bool fw_fail_at(fw_error *err, fw_place place, const char *format, ...);
/* Fails at `place` because `word` is no known `noun`, and suggests the nearest or lists them. */
bool fw_fail_unknown(fw_error *err, fw_place place, const char *noun, const char *word,
                     const char *const *known, size_t count);
/* Fails unless `node` is of that kind. */
FW_MUST_USE bool fw_node_expect(const fw_node *node, fw_node_kind kind, fw_error *err);

/* A list's items, or any other node as a list of one. */
typedef struct {
    const fw_node *items;
    size_t count;
} fw_nodes;

fw_nodes fw_node_items(const fw_node *node);
