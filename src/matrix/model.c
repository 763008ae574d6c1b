#include "fawheel/matrix/model.h"

#include <stdlib.h>
#include <string.h>

#include "fawheel/base/files.h"
#include "fawheel/base/units.h"
#include "fawheel/matrix/document.h"
#include "fawheel/matrix/keys.h"

#define LARGEST_FILE (16 * FW_MIB)
#define LARGEST_NUMBER 1000000

/* The names that transformers' configurations have had. Where several count, all are read. */
#define HEAD_DIMS \
    "head_dim attention_head_dim attention_head_size head_size d_head d_kv kv_channels " \
    "v_head_dim global_head_dim"
#define WIDTHS "embed_dim hidden_size n_embd n_embed d_model dim width"
#define HEADS \
    "num_attention_heads n_head n_heads num_heads heads attention_heads encoder_attention_heads " \
    "decoder_attention_heads"
#define TEXT_PARTS "text_config llm_config language_config"
#define OTHER_PARTS "vision_config audio_config"
/* Their classes have no head_dim of their own that a nested part could have left out. */
#define DIVIDING_TYPES \
    "llama mistral mixtral qwen2 qwen2_vl_text qwen2_5_vl_text phi3 opt bert clip_text_model " \
    "siglip_text_model"
#define OTHER_POSITIONS \
    "rope rotary max_position n_positions max_source_positions image_size patch_size"

typedef struct {
    fw_model_needs *needs;
    const char *path;
    size_t parts;    /* Those of this file that have attention. */
    bool has_vision; /* Among those. */
    bool any_head_dim;
    bool any_dtype;
    fw_strings used;
} survey;

static bool is_one_of(const char *key, const char *names)
{
    FW_AUTO_STRINGS fw_strings list = {0};
    fw_strings_split(&list, names, " ");
    return key && fw_strings_contain(&list, key);
}

static void add_once(fw_strings *list, const char *word)
{
    if (!fw_strings_contain(list, word))
        fw_strings_add(list, word);
}

static const fw_node *member(const fw_node *object, const char *key)
{
    FW_EACH (child, object->children)
        if (fw_equal(child->key, key))
            return child;
    return NULL;
}

/* 0 unless it is a positive whole number. */
static int64_t number_of(const fw_node *node)
{
    int64_t number = 0;
    return node && node->text && fw_parse_integer(node->text, 1, LARGEST_NUMBER, &number) ? number
                                                                                          : 0;
}

static int64_t first_number(const fw_node *object, const char *names)
{
    FW_AUTO_STRINGS fw_strings list = {0};
    fw_strings_split(&list, names, " ");
    FW_EACH (name, list)
        if (number_of(member(object, *name)))
            return number_of(member(object, *name));
    return 0;
}

static bool is_on(const fw_node *node)
{
    char *end = NULL;
    bool is_zero = node->text && strtod(node->text, &end) <= 0 && !*end;
    return node->kind != FW_NODE_NULL && node->kind != FW_NODE_FALSE && !is_zero;
}

/* Whether one of `words` is in a key that is on, or in a value. Labels and paths do not count. */
static bool mentions(const fw_node *node, const char *words)
{
    if (is_one_of(node->key, "id2label label2id _name_or_path max_window_layers"))
        return false;
    FW_AUTO_STRINGS fw_strings list = {0};
    fw_strings_split(&list, words, " ");
    FW_EACH (word, list)
        if ((node->key && strcasestr(node->key, *word) && is_on(node)) ||
            (node->text && strcasestr(node->text, *word)))
            return true;
    const fw_node *sliding = member(node, "use_sliding_window");
    FW_EACH (child, node->children) {
        bool is_off = sliding && !is_on(sliding) && fw_equal(child->key, "sliding_window");
        if (!is_off && mentions(child, words))
            return true;
    }
    return false;
}

static void add_head_dim(survey *s, int64_t size)
{
    FW_AUTO_FREE char *word = fw_format("%d", (int)size);
    add_once(&s->needs->head_dims, word);
}

static bool read_head_dims(survey *s, const fw_node *part)
{
    int64_t rotated = number_of(member(part, "qk_rope_head_dim"));
    int64_t unrotated = number_of(member(part, "qk_nope_head_dim"));
    bool found = rotated && unrotated;
    if (found)
        add_head_dim(s, rotated + unrotated);
    FW_EACH (child, part->children) {
        if (is_one_of(child->key, HEAD_DIMS) && number_of(child)) {
            add_head_dim(s, number_of(child));
            found = true;
        }
    }
    const fw_node *type = member(part, "model_type");
    bool may_have_default = is_one_of(part->key, TEXT_PARTS) &&
                            !member(part, "transformers_version") &&
                            !(type && is_one_of(type->text, DIVIDING_TYPES));
    int64_t width = found || may_have_default ? 0 : first_number(part, WIDTHS);
    FW_EACH (child, part->children) {
        int64_t heads = is_one_of(child->key, HEADS) ? number_of(child) : 0;
        if (width && heads && width % heads == 0) {
            add_head_dim(s, width / heads);
            found = true;
        }
    }
    return found && !member(part, "block_out_channels"); /* There those keys count heads. */
}

static bool has_attention(const fw_node *part)
{
    FW_EACH (child, part->children)
        if (is_one_of(child->key, HEADS " " HEAD_DIMS) && is_on(child))
            return true;
    return is_one_of(part->key, TEXT_PARTS " " OTHER_PARTS);
}

static void doubt_head_dims(survey *s, const char *part)
{
    s->any_head_dim = true;
    fw_strings_take(&s->needs->doubts,
                    fw_format("%s: %.80s tells no head dimension, so all are kept unless "
                              "--head-dims names them",
                              s->path, part ? part : "the file"));
}

/* `dtype` is that of the part around it, or NULL. */
static void read_part(survey *s, const fw_node *part, const char *dtype)
{
    const fw_node *stated = member(part, "dtype");
    stated = stated && stated->text ? stated : member(part, "torch_dtype");
    dtype = stated && stated->text ? stated->text : dtype;
    FW_AUTO_FREE char *plain = dtype ? fw_key_plain_word(FW_KEY_DTYPES, dtype) : NULL;
    bool is_half = fw_ends_with(plain ? plain : "", "16");
    if (is_half)
        add_once(&s->needs->dtypes, plain);
    if (has_attention(part)) {
        s->parts++;
        s->has_vision |= member(part, "patch_size") || member(part, "image_size") ||
                         fw_equal(part->key, "vision_config");
        s->any_dtype |= !is_half; /* Other weights are cast to either. */
        if (!read_head_dims(s, part))
            doubt_head_dims(s, part->key);
        if (!part->key && !mentions(part, OTHER_POSITIONS))
            add_once(&s->used, "alibi");
        /* transformers leaves out of a nested part whatever is its class's default. */
        if (is_one_of(part->key, TEXT_PARTS) && !member(part, "transformers_version"))
            fw_strings_split(&s->used, "local softcap", " ");
    }
    FW_EACH (child, part->children)
        if (child->kind == FW_NODE_OBJECT)
            read_part(s, child, dtype);
}

static bool read_file(survey *s, const char *given, fw_error *err)
{
    static const char *const signs[][2] = {{"alibi", "alibi"},
                                           {"local", "window sliding local"},
                                           {"softcap", "softcap soft_cap logit_cap"}};
    FW_AUTO_FREE char *path = fw_format("%s%s", given, fw_is_folder(given) ? "/config.json" : "");
    FW_AUTO_TEXT fw_text content = {0};
    FW_AUTO_NODE fw_node root = {0};
    if (!fw_file_read(path, LARGEST_FILE, &content, err)) {
        err->kind = FW_ERROR_USAGE;
        return fw_error_hint(err, "give --model a config.json, or the folder that holds it; `hf "
                                  "download NAME config.json` fetches one from the Hub");
    }
    if (!fw_document_parse(content.data, content.length, path, &root, err))
        return false;
    s->path = path;
    s->parts = 0;
    s->has_vision = false;
    read_part(s, &root, NULL);
    if (!s->parts)
        doubt_head_dims(s, NULL);
    else if (!s->has_vision && mentions(&root, "vision img_processor"))
        doubt_head_dims(s, "its vision tower");
    for (size_t i = 0; i < FW_COUNT(signs); i++)
        if (!s->parts || mentions(&root, signs[i][1]))
            add_once(&s->used, signs[i][0]);
    s->any_dtype |= !s->parts;
    return true;
}

bool fw_model_needs_read(const fw_strings *paths, bool inference, fw_model_needs *needs,
                         fw_error *err)
{
    static const char *const features[] = {"alibi", "local", "softcap"};
    survey s = {.needs = needs};
    bool read = true;
    FW_EACH (path, *paths)
        read = read && read_file(&s, *path, err);
    if (s.any_head_dim)
        fw_strings_clear(&needs->head_dims);
    if (s.any_dtype)
        fw_strings_clear(&needs->dtypes);
    for (size_t i = 0; paths->count && i < FW_COUNT(features); i++)
        if (!fw_strings_contain(&s.used, features[i]))
            fw_strings_add(&needs->unused, features[i]);
    if (inference)
        fw_strings_split(&needs->unused, "backward dropout", " ");
    fw_strings_clear(&s.used);
    return read;
}

void fw_model_needs_clear(fw_model_needs *needs)
{
    fw_strings_clear(&needs->head_dims);
    fw_strings_clear(&needs->dtypes);
    fw_strings_clear(&needs->unused);
    fw_strings_clear(&needs->doubts);
}
