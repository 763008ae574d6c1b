#include "fawheel/matrix/document.h"

#include <ctype.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "fawheel/base/encoding.h"

enum {
    MAX_DEPTH = 32
};

#define NO_BREAK_SPACE "\xC2\xA0"

typedef struct {
    const char *next; /* Ends in NUL, and has no other. */
    fw_place place;
    int depth;
    fw_error *err;
} parser;

void fw_node_clear(fw_node *node)
{
    FW_EACH (child, node->children)
        fw_node_clear(child);
    free(node->children.items);
    free(node->text);
    free(node->key);
    *node = (fw_node){0};
}

fw_nodes fw_node_items(const fw_node *node)
{
    if (node->kind == FW_NODE_LIST)
        return (fw_nodes){node->children.items, node->children.count};
    return (fw_nodes){node, 1};
}

bool fw_fail_at(fw_error *err, fw_place place, const char *format, ...)
{
    FW_AUTO_FREE char *cause = NULL;
    FW_FORMAT_ARGUMENTS(cause, format);
    if (!place.line)
        return fw_fail(err, FW_ERROR_USAGE, "%s: %s", place.origin, cause);
    return fw_fail(err, FW_ERROR_USAGE, "%s:%d:%d: %s", place.origin, place.line, place.column,
                   cause);
}

bool fw_fail_unknown(fw_error *err, fw_place place, const char *noun, const char *word,
                     const char *const *known, size_t count)
{
    fw_fail_at(err, place, "unknown %s \"%.80s\"", noun, word);
    const char *nearest = fw_nearest(word, known, count);
    if (nearest)
        return fw_error_hint(err, "did you mean \"%s\"?", nearest);
    FW_AUTO_TEXT fw_text list = {0};
    for (size_t i = 0; i < count; i++)
        fw_text_printf(&list, "%s%s", i ? ", " : "", known[i]);
    return fw_error_hint(err, "use one of: %s", fw_text_string(&list));
}

bool fw_node_expect(const fw_node *node, fw_node_kind kind, fw_error *err)
{
    static const char *const names[] = {"null", "false", "true", "a string", "a list", "an object"};
    static const char *const forms[] = {"null", "false", "true", "\"...\"", "[...]", "{...}"};
    if (node->kind == kind)
        return true;
    fw_fail_at(err, node->place, "expected %s, found %s", names[kind], names[node->kind]);
    if (node->key)
        return fw_error_hint(err, "write \"%.80s\": %s", node->key, forms[kind]);
    return fw_error_hint(err, "write %s", forms[kind]);
}

static void advance(parser *p, size_t length)
{
    for (; length; length--, p->next++) {
        if (*p->next == '\n' || (*p->next == '\r' && p->next[1] != '\n')) {
            p->place.line++;
            p->place.column = 1;
        } else if (((unsigned char)*p->next & 0xC0) != 0x80) {
            p->place.column++;
        }
    }
}

static bool accept(parser *p, const char *token)
{
    bool found = fw_starts_with(p->next, token);
    if (found)
        advance(p, strlen(token));
    return found;
}

static bool skip_blanks(parser *p)
{
    do {
        advance(p, strspn(p->next, " \t\r\n"));
        if (*p->next == '#' || fw_starts_with(p->next, "//")) {
            advance(p, strcspn(p->next, "\r\n"));
        } else if (fw_starts_with(p->next, "/*")) {
            const char *end = strstr(p->next + 2, "*/");
            if (!end) {
                fw_fail_at(p->err, p->place, "this comment never ends");
                return fw_error_hint(p->err, "close it with */");
            }
            advance(p, (size_t)(end + 2 - p->next));
        } else if (!accept(p, NO_BREAK_SPACE)) {
            return true;
        }
    } while (true);
}

static bool unexpected(parser *p, const char *wanted)
{
    if (!*p->next) {
        fw_fail_at(p->err, p->place, "expected %s, but the file ends", wanted);
        return fw_error_hint(p->err, "check that it is complete and every { and [ is closed");
    }
    if (*p->next == '\'' || fw_starts_with(p->next, "“") || fw_starts_with(p->next, "‘")) {
        fw_fail_at(p->err, p->place, "expected %s, found a single or curly quote", wanted);
        return fw_error_hint(p->err, "put strings in straight double quotes");
    }
    int length = 0;
    while (length < 20 && isgraph((unsigned char)p->next[length]))
        length++;
    if (length)
        fw_fail_at(p->err, p->place, "expected %s, found `%.*s`", wanted, length, p->next);
    else
        fw_fail_at(p->err, p->place, "expected %s, found the byte 0x%02X", wanted,
                   (unsigned char)*p->next);
    return fw_error_hint(p->err, "the file is JSON: put keys and words in double quotes, and a "
                                 "comma between items");
}

static bool parse_string(parser *p, char **text)
{
    size_t length = 1;
    for (; p->next[length] != '"'; length++) {
        if (p->next[length] == '\\' && p->next[length + 1])
            length++;
        if (strchr("\r\n", p->next[length])) {
            fw_fail_at(p->err, p->place, "this string does not end on its line");
            return fw_error_hint(p->err, "close it with \", and write a line break as \\n");
        }
    }
    json_error_t problem;
    FW_AUTO_JSON json_t *string = json_loadb(p->next, ++length, JSON_DECODE_ANY, &problem);
    if (!string) {
        fw_fail_at(p->err, p->place, "invalid string: %s", problem.text);
        return fw_error_hint(p->err, "%s",
                             json_error_code(&problem) == json_error_invalid_utf8
                                 ? "save the file as UTF-8"
                                 : "write a backslash as \\\\ and a tab as \\t");
    }
    *text = fw_copy(json_string_value(string));
    advance(p, length);
    return true;
}

/* Numbers and versions, and the constants in JSON's or Python's spelling. */
static bool parse_word(parser *p, fw_node *node)
{
    size_t length = 0;
    while (isalnum((unsigned char)p->next[length]) ||
           (p->next[length] && strchr("._+-", p->next[length])))
        length++;
    FW_AUTO_FREE char *word = fw_copy_n(p->next, length);
    const char *magnitude = word + (word[0] == '-');
    if (isdigit((unsigned char)*magnitude) || fw_equal(magnitude, "Infinity") ||
        fw_equal(word, "NaN")) {
        node->kind = FW_NODE_TEXT;
        node->text = FW_STEAL(word);
    } else if (strcasecmp(word, "true") == 0) {
        node->kind = FW_NODE_TRUE;
    } else if (strcasecmp(word, "false") == 0) {
        node->kind = FW_NODE_FALSE;
    } else if (strcasecmp(word, "null") != 0 && !fw_equal(word, "None")) {
        return unexpected(p, "a value");
    }
    advance(p, length);
    return true;
}

/* `lines` maps the object's earlier keys to their lines. */
static bool parse_key(parser *p, fw_node *member, json_t *lines)
{
    member->key_place = p->place;
    if (*p->next != '"')
        return unexpected(p, "a key or }");
    if (!parse_string(p, &member->key) || !skip_blanks(p))
        return false;
    int earlier = (int)fw_json_integer(lines, member->key);
    if (earlier) {
        fw_fail_at(p->err, member->key_place, "the key \"%.80s\" is repeated from line %d",
                   member->key, earlier);
        return fw_error_hint(p->err, "keep one of the two, or join their values");
    }
    json_object_set_new(lines, member->key, json_integer(member->key_place.line));
    return accept(p, ":") ? skip_blanks(p) : unexpected(p, "a colon");
}

static bool parse_value(parser *p, fw_node *node);

static bool parse_children(parser *p, fw_node *node)
{
    bool object = node->kind == FW_NODE_OBJECT;
    const char *closer = object ? "}" : "]";
    FW_AUTO_JSON json_t *lines = object ? json_object() : NULL;
    while (skip_blanks(p)) {
        if (accept(p, closer))
            return true;
        fw_node *child = FW_APPEND(node->children);
        if ((object && !parse_key(p, child, lines)) || !parse_value(p, child) || !skip_blanks(p))
            return false;
        if (!accept(p, ",") && *p->next != *closer)
            return unexpected(p, object ? "a comma or }" : "a comma or ]");
    }
    return false;
}

static bool parse_value(parser *p, fw_node *node)
{
    node->place = p->place;
    if (*p->next == '"') {
        node->kind = FW_NODE_TEXT;
        return parse_string(p, &node->text);
    }
    if (*p->next != '{' && *p->next != '[')
        return parse_word(p, node);
    if (p->depth == MAX_DEPTH)
        return fw_fail_at(p->err, p->place, "nested deeper than the limit of %d", MAX_DEPTH);
    node->kind = *p->next == '{' ? FW_NODE_OBJECT : FW_NODE_LIST;
    advance(p, 1);
    p->depth++;
    bool parsed = parse_children(p, node);
    p->depth--;
    return parsed;
}

/* A document's marker, an item of a list, or a key and a colon, all with no brace before them. */
static bool begins_like_yaml(const char *text)
{
    const char *colon = text + strcspn(text, ":\"{[\r\n");
    return fw_starts_with(text, "---") || fw_starts_with(text, "%YAML") ||
           fw_starts_with(text, "- ") ||
           (colon > text && *colon == ':' && strchr(" \t\r\n", colon[1]));
}

bool fw_document_parse(const char *bytes, size_t length, const char *origin, fw_node *root,
                       fw_error *err)
{
    FW_AUTO_FREE char *text = fw_decode_text(bytes, length);
    parser p = {.next = text, .place = {origin, 1, 1}, .err = err};
    if (!text) {
        fw_fail_at(err, p.place, "this is not a text file");
        return fw_error_hint(err, "save it as JSON in UTF-8");
    }
    if (!skip_blanks(&p))
        return false;
    if (begins_like_yaml(p.next)) {
        fw_fail_at(err, p.place, "this is YAML, and fawheel reads JSON");
        return fw_error_hint(err, "convert it with `yq -o=json FILE`, or a workflow's matrix with "
                                  "`yq -o=json .jobs.NAME.strategy.matrix FILE`; first put a "
                                  "version such as 3.10 in quotes");
    }
    if (*p.next != '{') {
        if (*p.next)
            unexpected(&p, "{");
        else
            fw_fail_at(err, p.place, "the file is empty");
        return fw_error_hint(err, "it must hold one JSON object, from { to }");
    }
    if (!parse_value(&p, root) || !skip_blanks(&p))
        return false;
    if (!*p.next)
        return true;
    unexpected(&p, "the end of the file");
    return fw_error_hint(err, "remove what follows the object, or the } that closes it too early");
}
