// The wheels, and which of them fit a choice. Nothing here touches the page.

const COLUMNS = ["name", "package", "platform", "flash", "python", "torch", "cuda", "variant",
  "triton", "glibc", "age", "size", "url", "needs", "serial"];
// The keys are also the URL's parameters.
const AXES = { package: "Package", flash: "Version", platform: "Platform", python: "Python",
  torch: "PyTorch", cuda: "CUDA or ROCm" };
// These are part of a choice too, but have no list to pick from.
const DETAILS = ["glibc", "gpu", "cxx11-abi"];
const JETSONS = ["72", "87", "101", "110"];

const order = new Intl.Collator("en", { numeric: true }).compare;
const distinct = (values) => [...new Set(values)].sort(order);

// `top` is the address of the pages' folder.
function readWheels(data, top) {
  return data.wheels.map((row) => {
    const wheel = Object.fromEntries(COLUMNS.map((column, index) => [column, row[index]]));
    Object.assign(wheel, data.needs[wheel.needs], { releaseAbis: data.abis });
    wheel.release = data.releases[wheel.age];
    const folder = wheel.url.endsWith("/") ? wheel.url : !wheel.url && wheel.release?.folder;
    if (folder) wheel.url = folder + wheel.name.replace("+", "%2B");
    if (data.inStore) wheel.url = new URL(wheel.url, top).href;
    wheel.version = wheel.name.split("-")[1].toLowerCase();
    wheel.label = wheel.version.split("+")[1];
    return wheel;
  });
}

function serves(wheel, axis, wanted) {
  const has = wheel[axis];
  if (!wanted || has === wanted) return true;
  if (axis === "platform") return has === "Any" && wanted.startsWith("Linux");
  if (axis === "cuda") return has !== "" && wanted.startsWith(has + ".");
  if (axis === "torch") return has === wanted.replace(/local[^.]*/, "");
  if (axis !== "python") return false;
  return has === "any" ||
    (has.endsWith("+") && !wanted.endsWith("t") && order(wanted, has.slice(0, -1)) >= 0);
}

// A plain Linux wheel is the same binary as its manylinux twin, and needs the same glibc.
function markFloors(wheels) {
  const build = (wheel) => [wheel.package, wheel.version, wheel.python, wheel.platform].join();
  const floors = new Map(wheels.filter((one) => one.glibc).map((one) => [build(one), one.glibc]));
  for (const wheel of wheels) wheel.floor = wheel.glibc || floors.get(build(wheel)) || 0;
}

// NVIDIA's code also runs on the later GPUs of its generation.
const runsOn = (target, gpu) => target === gpu || (/^\d+$/.test(target + gpu) && +target < +gpu &&
  target.slice(0, -1) === gpu.slice(0, -1) && !JETSONS.includes(target) && !JETSONS.includes(gpu));

const lacksGpu = (wheel, { gpu }) => Boolean(gpu) && wheel.targets.length > 0 &&
  !wheel.targets.some((target) => runsOn(target, gpu));
const mayLackGpu = (wheel, { gpu }) => Boolean(gpu) && wheel.unsure.some((one) => runsOn(one, gpu));

// 1 is the old ABI, 2 that of C++11, and 0 unknown.
function hasOtherAbi(wheel, choice) {
  const ofRelease = wheel.releaseAbis[`${choice.torch} ${choice.cuda}`] ?? 0;
  const wanted = choice["cxx11-abi"] ? +choice["cxx11-abi"] + 1 : ofRelease;
  return Boolean(wanted && wheel.abi) && wanted !== wheel.abi && (wheel.statesAbi || wanted !== ofRelease);
}

function differences(wheel, choice, ignored = []) {
  const axes = Object.keys(AXES).filter(
    (axis) => !ignored.includes(axis) && !serves(wheel, axis, choice[axis]));
  const unmet = [choice.glibc && wheel.floor > Number(choice.glibc.split(".")[1]),
    lacksGpu(wheel, choice), hasOtherAbi(wheel, choice)];
  return [...axes, ...DETAILS.filter((_, index) => unmet[index])];
}

const fits = (wheel, choice, ignored) => differences(wheel, choice, ignored).length === 0;

// As `fawheel which` ranks them: complete before trimmed, compiled before Triton, then the newest.
function preference(choice) {
  const twin = (wheel) => Number(Boolean(wheel.glibc) !== Boolean(choice.glibc));
  const commit = (wheel) => wheel.flash.split(" ")[0];
  return (a, b) => order(a.package, b.package) || mayLackGpu(a, choice) - mayLackGpu(b, choice) ||
    (b.torch === choice.torch) - (a.torch === choice.torch) || Boolean(a.variant) - Boolean(b.variant) ||
    a.triton - b.triton || order(commit(b), commit(a)) || order(b.torch, a.torch) ||
    order(b.cuda, a.cuda) || order(b.python, a.python) || a.age - b.age ||
    (a.flash !== b.flash && b.serial - a.serial) || twin(a) - twin(b);
}

// The best wheel for each single change of the choice that would find one.
function nearest(wheels, choice) {
  const best = new Map();
  for (const wheel of [...wheels].sort(preference(choice))) {
    const axes = differences(wheel, choice);
    const key = axes.map((axis) => (DETAILS.includes(axis) ? axis : wheel[axis])).join();
    if (!best.has(key)) best.set(key, { wheel, axes });
  }
  const number = (text) => text.match(/\d+/g)?.slice(0, 2).reduce((a, b) => 100 * a + +b, 0) ?? 0;
  const cost = ({ wheel, axes }) => axes.reduce((sum, axis) => sum + (axis === "platform" ? 1e6 :
    DETAILS.includes(axis) ? 3e3 :
    1e4 + Math.abs(number(String(wheel[axis])) - number(choice[axis]))), 0);
  return [...best.values()].sort((a, b) => cost(a) - cost(b)).slice(0, 4);
}

// Double quotes work in every shell. fawheel has encoded what is special inside them.
const quoted = (url) => (/[?&]/.test(url) ? `"${url}"` : url);

const TOOLS = {
  pip: (wheel) => `pip install ${quoted(wheel.url)}`,
  uv: (wheel) => `uv pip install ${quoted(wheel.url)}`,
  // A bucket serves no folder's page, so there the page itself is named.
  index: (wheel, index, inStore) => `pip install "${wheel.package}==${wheel.version}" ` +
    (inStore ? `--find-links ${quoted(`${index}${wheel.package}/index.html`)}` : `--extra-index-url ${quoted(index)}`),
  "requirements.txt": (wheel) => `${wheel.package} @ ${wheel.url}`,
};
