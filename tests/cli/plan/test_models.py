"""--model and --inference. The configurations have the keys of the real models that they name."""

import json
import random

import pytest

LLAMA = {
    "hidden_size": 4096,
    "num_attention_heads": 32,
    "torch_dtype": "bfloat16",
    "rope_theta": 5e5,
}
VISION = {"hidden_size": 1152, "num_attention_heads": 16, "patch_size": 14}
MODELS = {
    "llama": (LLAMA, "hdim128.bf16.noalibi.nolocal.nosoftcap.nounevenk"),
    "qwen3": (
        {**LLAMA, "hidden_size": 1024, "head_dim": 128, "sliding_window": None},
        "hdim128.bf16.noalibi.nolocal.nosoftcap.nounevenk",
    ),
    "qwen2": (
        {**LLAMA, "sliding_window": 32768, "use_sliding_window": False, "max_window_layers": 28},
        "hdim128.bf16.noalibi.nolocal.nosoftcap.nounevenk",
    ),
    "mistral": ({**LLAMA, "sliding_window": 4096}, "hdim128.bf16.noalibi.nosoftcap.nounevenk"),
    "gemma2": (
        {**LLAMA, "head_dim": 256, "sliding_window": 4096, "attn_logit_softcapping": 50.0},
        "hdim256.bf16.noalibi",
    ),
    "gpt2": (
        {"n_embd": 768, "n_head": 12, "n_positions": 1024},
        "hdim64.noalibi.nolocal.nosoftcap.nounevenk",
    ),
    "phi2": (
        {**LLAMA, "hidden_size": 2560, "torch_dtype": "float16"},
        "hdim96.fp16.noalibi.nolocal.nosoftcap",
    ),
    "float32": ({**LLAMA, "torch_dtype": "float32"}, "hdim128.noalibi.nolocal.nosoftcap.nounevenk"),
    "bloom": (
        {"n_embed": 1024, "n_head": 16, "dtype": "float16"},
        "hdim64.fp16.nolocal.nosoftcap.nounevenk",
    ),
    "mpt": (
        {"d_model": 4096, "n_heads": 32, "attn_config": {"alibi": True}},
        "hdim128.nolocal.nosoftcap.nounevenk",
    ),
    "deepseek": (
        {**LLAMA, "qk_nope_head_dim": 128, "qk_rope_head_dim": 64, "v_head_dim": 128},
        "hdim128.hdim192.bf16.noalibi.nolocal.nosoftcap",
    ),
    "llava": (
        {
            "text_config": {**LLAMA, "model_type": "llama"},
            "vision_config": VISION,
            "torch_dtype": "bfloat16",
        },
        "hdim96.hdim128.bf16.noalibi",
    ),
    "defaults-left-out": (
        {"text_config": {"model_type": "llama"}, "vision_config": VISION, "dtype": "float16"},
        "fp16.noalibi",
    ),
    "paligemma": (
        {"text_config": {**LLAMA, "model_type": "gemma"}, "vision_config": VISION},
        "noalibi",
    ),
    "named-tower": ({**LLAMA, "mm_vision_tower": "openai/clip"}, "bf16.noalibi.nolocal.nosoftcap"),
    "too-large": (
        {**LLAMA, "head_dim": 256, "global_head_dim": 512},
        "hdim256.bf16.noalibi.nolocal.nosoftcap",
    ),
    "unet": ({"attention_head_dim": 8, "block_out_channels": [320]}, "nolocal.nosoftcap"),
    "no-attention": ({"depths": [3, 4, 6, 3]}, ""),
}


@pytest.fixture
def model(fawheel):
    def write(config, name="model"):
        (fawheel.cwd / name).mkdir(exist_ok=True)
        text = config if isinstance(config, str) else json.dumps(config)
        (fawheel.cwd / name / "config.json").write_text(text)
        return f"--model={name}"

    return write


def trimmings(job):
    return job["wheel"].split("-")[1].partition("torch2.9")[2].lstrip(".")


@pytest.mark.parametrize(("config", "expected"), MODELS.values(), ids=MODELS)
def test_a_wheel_holds_what_the_model_needs(job, model, config, expected):
    assert trimmings(job(model(config))) == expected


def test_inference_leaves_out_training_and_the_cells_own_keys_add(job, model):
    assert trimmings(job("--inference")) == "nobackward.nodropout"
    planned = job(model(LLAMA) + "/config.json", "--inference", head_dims=[80], dtypes=["fp16"])
    assert trimmings(planned) == "hdim96.hdim128.noalibi.nobackward.nodropout.nolocal.nosoftcap"


def test_a_wheel_for_several_models_lacks_only_what_each_ones_does(job, model):
    chance = random.Random(15)
    for _ in range(10):
        pair = chance.sample(sorted(MODELS), 2)
        both = trimmings(job(*(model(MODELS[name][0], name) for name in pair))).split(".")
        for own in (MODELS[name][1].split(".") for name in pair):
            assert {word for word in both if word.startswith("no")} <= set(own), pair
            for kind in (("hdim",), ("fp16", "bf16")):
                held, needed = ({w for w in words if w.startswith(kind)} for words in (both, own))
                assert not held or (needed and needed <= held), pair


def test_a_backend_that_cannot_be_trimmed_is_still_planned(job, model):
    assert job(model(LLAMA), "--inference", rocm="7.2")["wheel"].count(".hdim128.bf16-") == 1
    assert (
        "hdim" not in job(model(LLAMA), "--inference", rocm="7.2", rocm_backend="triton")["wheel"]
    )


def test_files_as_transformers_and_editors_save_them(job, model):
    text = "\ufeff" + json.dumps({**LLAMA, "time_step_limit": [0.0, float("inf")]}, indent=2)
    assert trimmings(job(model(text.replace("\n", "\r\n")))) == MODELS["llama"][1]


@pytest.mark.parametrize(
    ("text", "place"), [('{"a": 1,\n "b" 2}', "config.json:2"), (None, "nowhere")]
)
def test_a_bad_file_is_named(fawheel, model, text, place):
    flag = model(text) if text else "--model=nowhere"
    result = fawheel("init", "--python=3.12", "--torch=2.9.1+cu128", flag, code=2)
    assert place in result.stderr and not (fawheel.cwd / "matrix.json").exists()


def test_init_writes_the_keys_down(fawheel, model):
    versions = ("--python=3.12", "--torch=2.9.1+cu128", "--platform=linux_x86_64")
    keys = json.loads(fawheel("init", *versions, model(LLAMA), "--inference", code=0).stdout)[
        "linux"
    ]
    assert (keys["head-dims"], keys["dtypes"]) == (["128"], ["bf16"])
    assert keys["disable"] == ["alibi", "backward", "dropout", "local", "softcap", "uneven_k"]
