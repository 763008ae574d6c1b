// From what people write or paste to a choice.

// By name, the first that matches. Any other GPU plays no part.
const GPUS = [
  [/\bGB10\b/, "121"], [/RTX PRO|RTX 50[5-9]0/, "120"], [/\bThor\b/, "110"], [/\bG?B300\b/, "103"],
  [/\bG?B[12]00\b/, "100"], [/\b(G?H200|H[18]00|H20)\b/, "90"], [/\b(L40?S?|L20|Ada)\b|RTX 40[5-9]0/, "89"],
  [/\bOrin\b/, "87"], [/\b(A[18]00|A30)\b/, "80"], [/\b(A10G?|A16|A40|A2)\b|RTX (30[5-9]0|A\d)/, "86"],
  [/\bT4G?\b|RTX 20[6-8]0|GTX 16|Quadro RTX|TITAN RTX/, "75"], [/\bG?V100|TITAN V/, "70"],
  [/\bP40?\b|GTX 10\d0|TITAN Xp/, "61"], [/\bG?P100/, "60"], [/\bM[46]0\b|GTX 9\d0/, "52"], [/\bK80\b/, "37"],
];

const minor = (text) => text.match(/^\d+\.\d+/)?.[0] ?? text;

// As a label has it: "2.9", "2.9.dev20250909", "2.8a0local5228986c39nv255". A URL turns + into a space.
function torchOfLabel(text) {
  const parts = text.toLowerCase().match(/^(\d+\.\d+)\.\d+\.?((?:a|b|rc)\d+)?\.?(post\d+)?(\.?dev\d+)?(?:[+ ](.*))?$/);
  if (!parts) return text;
  const [, version, early = "", post = "", date = "", local = ""] = parts;
  const isToolkit = (early ? /^(cu|rocm)[\d.]+$/ : /^(cu|rocm)\d/).test(local);
  const own = local.split(/[._-]/).map((part) => part.replace(/^0+(?=\d+$)/, "")).join("");
  return version + early + post + (own && !isToolkit ? `local${own}` : "") + date.replace(/^dev/, ".dev");
}

function toolkitOfTorch(text) {
  const [, major, rest, rocm] = text.match(/[+ ](?:cu(\d\d)(\d+)|rocm(\d+\.\d+))/) ?? [];
  return rocm ? `ROCm ${rocm}` : major ? `CUDA ${major}.${rest}` : /[+ ](cpu|xpu)/.test(text) ? "CPU only" : "";
}

function platformNamed(text) {
  if (/^win(dows)?([_/](x86_64|amd64))?$/i.test(text)) return "Windows x86_64";
  const cpu = text.match(/^(?:many)?linux[\d_]*[_/](x86_64|amd64|aarch64|arm64)$/i)?.[1];
  return cpu ? (/a(arch|rm)64/i.test(cpu) ? "Linux arm64" : "Linux x86_64") : text;
}

// The address takes the spellings of `fawheel which`, and those of the page's own lists.
function readAddress(query) {
  const parameters = new URLSearchParams(query);
  const get = (key) => parameters.get(key) ?? "";
  const [cuda, rocm, flash] = [get("cuda"), get("rocm"), get("flash") || get("flash-attn") || get("project-version")];
  return {
    package: get("package") || get("project") || (/^fa3/.test(flash) ? "{{second}}" : ""),
    flash: /^fa3/.test(flash) ? "" : flash.replace(/^v/, ""),
    platform: platformNamed(get("platform")),
    python: get("python").replace(/^(\d+\.\d+)\.\d+/, "$1"),
    torch: torchOfLabel(get("torch")),
    cuda: rocm ? `ROCm ${minor(rocm)}` : /^\d/.test(cuda) ? `CUDA ${minor(cuda)}` : cuda || toolkitOfTorch(get("torch")),
    glibc: get("glibc") || get("platform").match(/^manylinux_2_(\d+)/)?.[1].replace(/^/, "2.") || "",
    gpu: get("gpu").toLowerCase().replace(/^sm_?|\.|[:+].*/g, ""),
    "cxx11-abi": get("cxx11-abi").match(/^[01]$/)?.[0] ?? "",
  };
}

// What `python -m torch.utils.collect_env` prints, as a choice; null if this is not that.
function readEnvironment(text) {
  const find = (pattern) => text.match(pattern)?.[1] ?? "";
  const torch = find(/PyTorch version\s*:\s*(\d+\.\d+\S*)/);
  if (!torch) return null;
  const rocm = find(/ROCM used to build PyTorch\s*:\s*(\d+\.\d+)/i);
  const cuda = find(/CUDA used to build PyTorch\s*:\s*(\d+\.\d+)/);
  const system = find(/Python platform\s*:(.*)/) + find(/\bOS\s*:(.*)/);
  const linux = /aarch64|arm64/i.test(system) ? "Linux arm64" : "Linux x86_64";
  const python = find(/Python version\s*:(.*)/);
  const gpu = find(/GPU models and configuration\s*:[\s>]*(.*)/);
  return {
    platform: /windows/i.test(system) ? "Windows x86_64" : /macos/i.test(system) ? "macOS" : linux,
    python: (python.match(/\d+\.\d+/)?.[0] ?? "") + (/free-threading/.test(python) ? "t" : ""),
    torch: torchOfLabel(torch),
    cuda: rocm ? toolkitOfTorch(torch) || `ROCm ${rocm}` : cuda ? `CUDA ${cuda}` : "CPU only",
    glibc: find(/Libc version\s*:\s*glibc-(2\.\d+)/),
    gpu: (rocm ? gpu.match(/gfx\w+/)?.[0] : GPUS.find(([name]) => name.test(gpu))?.[1]) ?? "",
    "cxx11-abi": "",
  };
}
