// The page. The choice lives in the URL, and every text goes in as text.

const PAGE_SIZE = 50;
const data = JSON.parse(document.getElementById("data").textContent);
const home = data.base ? `${data.base}/` : location.href;
const known = readWheels(data, home);
const wheels = known.filter((wheel) => wheel.release);
markFloors(known);

const byId = (id) => document.getElementById(id);
let choice, picked, shown, sorting = null;

function element(tag, properties = {}, ...children) {
  const made = document.createElement(tag);
  for (const [name, value] of Object.entries(properties)) {
    if (name.startsWith("on")) made[name] = value;
    else made.setAttribute(name, value);
  }
  made.append(...children);
  return made;
}

function readChoice() {
  choice = readAddress(location.search);
  picked = null;
  shown = PAGE_SIZE;
  draw();
}

function choose(changes) {
  const query = new URLSearchParams(Object.entries({ ...choice, ...changes }).filter(([, v]) => v));
  const focused = document.activeElement.id;
  const search = String(query) && `?${query}`;
  // Else each key typed into the environment would cost one press of Back.
  if (search !== location.search) history.pushState(null, "", location.pathname + search);
  readChoice();
  byId(focused)?.focus({ preventScroll: true });
}

// Each filter offers what the others leave. abi3 and Triton wheels count for the Pythons they serve.
function drawFilters() {
  for (const axis of Object.keys(AXES)) {
    const left = distinct(wheels.filter((one) => fits(one, choice, [axis])).map((one) => one[axis]));
    const values = distinct([choice[axis], ...wheels.map((wheel) => wheel[axis])]).filter((value) =>
      value && (value === choice[axis] || left.some((has) => serves({ [axis]: has }, axis, value))));
    if (axis !== "package" && axis !== "platform") values.reverse();
    byId(axis).replaceChildren(new Option("All", ""), ...values.map((v) => new Option(v, v)));
    byId(axis).value = choice[axis];
  }
}

const gpuName = (target) => (/^\d/.test(target) ? `sm_${target}` : target);

function remarksOn(wheel) {
  const newer = wheels.filter((one) => one.package === wheel.package).map((one) => one.flash.split(" ")[0])
    .reduce((a, b) => (order(a, b) > 0 ? a : b));
  return [
    !choice.flash && !picked && !wheel.flash.startsWith(newer) && `${newer} is newer, but has no complete wheel that fits.`,
    choice.torch && wheel.torch !== choice.torch && `It was built for torch ${wheel.torch}, whose symbols may differ.`,
    mayLackGpu(wheel, choice) && `Its name does not tell whether it has code for ${gpuName(choice.gpu)}.`,
    !choice.gpu && wheel.targets.length && `It has code for ${wheel.targets.map(gpuName).join(", ")}.`,
    wheel.triton && "This Triton wheel works only with {{triton}}=TRUE at run time.",
    wheel.variant && `This is a special build (${wheel.variant}), which may lack GPUs or kernels.`,
    wheel.floor && `It needs glibc 2.${wheel.floor} or later.`,
  ].filter(Boolean).join(" ");
}

function drawNearest() {
  const advice = (wheel, axis) => ({
    glibc: `glibc 2.${wheel.floor} instead of ${choice.glibc}`,
    gpu: `a GPU of ${wheel.targets.map(gpuName).join(" or ")} instead of ${gpuName(choice.gpu)}`,
    "cxx11-abi": `a torch that has ${wheel.abi === 1 ? "the old C++ ABI" : "the C++11 ABI"}`,
  })[axis] ??
    `${axis === "cuda" ? "" : AXES[axis] + " "}${wheel[axis] || "unknown"} instead of ${choice[axis]}`;
  byId("nearest").replaceChildren(...nearest(wheels, choice).map(({ wheel, axes }) => {
    const changes = Object.fromEntries(axes.map((axis) =>
      [axis, axis === "cxx11-abi" ? String(wheel.abi - 1) : DETAILS.includes(axis) ? "" : wheel[axis]]));
    const text = axes.map((axis) => advice(wheel, axis)).join(", ");
    const onclick = () => { choose(changes); byId("copy").focus(); };
    return element("li", {}, element("button", { type: "button", onclick }, `With ${text}`));
  }));
}

const projectOf = (wheel) => (wheel.package === "{{second}}" ? "{{project}}" : wheel.package);

function gpuVerdict() {
  const sameVendor = wheels.filter((wheel) => wheel.cuda[0] === choice.cuda[0]);
  if (!sameVendor.length || !sameVendor.every((wheel) => lacksGpu(wheel, choice))) return "";
  const isOld = sameVendor.every((wheel) => wheel.targets.every((target) => +target > +choice.gpu));
  return isOld ? `: this GPU, ${gpuName(choice.gpu)}, is too old for all of them` : `: none has code for ${gpuName(choice.gpu)}`;
}

function drawAnswer(found) {
  const open = ["platform", "python", "torch", "cuda"].filter(
    (axis) => !choice[axis] && distinct(found.map((wheel) => wheel[axis])).length > 1);
  if (distinct(found.map(projectOf)).length > 1) open.unshift("package");
  const wheel = picked ?? (open.length ? null : found[0]);
  byId("install").hidden = !wheel;
  byId("nearest").replaceChildren();
  if (!wheel) {
    byId("verdict").textContent = found.length ? `Still to choose: ${open.map((axis) => AXES[axis]).join(", ")}` :
      wheels.length ? `No wheel fits${gpuVerdict()}. The nearest ones:` : "There are no wheels yet.";
    if (!found.length) drawNearest();
    return;
  }
  const index = new URL(`whl/${wheel.label}/`, home).href;
  const tool = document.querySelector("#tools :checked").value;
  byId("verdict").textContent = wheel.name;
  byId("command").textContent = TOOLS[tool === "index" && !wheel.label ? "pip" : tool](wheel, index, data.inStore);
  byId("remarks").textContent = remarksOn(wheel);
  byId("copy").textContent = "Copy";
}

function gridCell(candidates, cell, id) {
  const matching = candidates.filter((wheel) => serves(wheel, "python", cell.python));
  const place = `Python ${cell.python}, PyTorch ${cell.torch}, ${cell.cuda}`;
  if (!matching.some((wheel) => wheel.release)) {
    const [kind, mark] = matching.length ? ["missing", "✗"] : ["none", "·"];
    return element("span", { class: `cell ${kind}`, role: "img", "aria-label": `${place}: ${kind}` }, mark);
  }
  return element("button", {
    id, type: "button", class: "cell present", tabindex: -1, "aria-label": place,
    "aria-pressed": Object.keys(cell).every((axis) => choice[axis] === cell[axis]),
    onclick: () => choose(cell),
  }, "✓");
}

// One platform and version at a time: the chosen ones, else those of the best wheel.
function drawGrid(found) {
  const free = ["python", "torch", "cuda"];
  const related = known.filter((wheel) => fits(wheel, choice, free)).sort(preference(choice));
  const best = picked ?? (choice.platform && found[0] || found.find((one) => one.platform === "Linux x86_64") ||
    found[0] || related[0]);
  byId("grid").closest("section").hidden = !best;
  if (!best) return;
  const fixed = { package: best.package, flash: best.flash, platform: choice.platform || best.platform };
  const own = known.filter((wheel) => wheel.torch && fits(wheel, fixed));
  const pythons = distinct(own.map((wheel) => wheel.python));
  const rows = distinct(own.map((wheel) => `${wheel.torch} · ${wheel.cuda}`)).reverse();
  byId("grid-title").textContent = `Coverage of ${best.package} ${best.flash} on ${fixed.platform}`;
  byId("grid").replaceChildren(
    element("thead", {}, element("tr", {}, element("th", { scope: "col" }, "PyTorch \\ Python"),
      ...pythons.map((python) => element("th", { scope: "col" }, python)))),
    element("tbody", {}, ...rows.map((row, y) => {
      const [torch, cuda] = row.split(" · ");
      const candidates = own.filter((wheel) => wheel.torch === torch && wheel.cuda === cuda);
      const cells = pythons.map((python, x) =>
        element("td", {}, gridCell(candidates, { ...fixed, python, torch, cuda }, `cell-${y}-${x}`)));
      return element("tr", {}, element("th", { scope: "row" }, row), ...cells);
    })));
  const stop = byId("grid").querySelector("[aria-pressed=true]") ?? byId("grid").querySelector("button");
  stop?.setAttribute("tabindex", 0);
  const frame = byId("grid").parentElement, top = stop?.parentElement.offsetTop ?? 0;
  if (top < frame.scrollTop || top > frame.scrollTop + frame.clientHeight - 30) {
    frame.scrollTop = top - frame.clientHeight / 2;
  }
}

// The grid is one stop for Tab, and the arrow keys move within it.
function moveInGrid(event) {
  const step = { ArrowUp: [-1, 0], ArrowDown: [1, 0], ArrowLeft: [0, -1], ArrowRight: [0, 1] }[event.key];
  if (!step) return;
  event.preventDefault();
  const rows = byId("grid").tBodies[0].rows;
  let [, y, x] = event.target.id.split("-").map(Number);
  do [y, x] = [y + step[0], x + step[1]];
  while (rows[y]?.cells[x + 1] && !byId(`cell-${y}-${x}`));
  byId(`cell-${y}-${x}`)?.focus();
}

function resultRow(wheel) {
  const notes = { platform: wheel.glibc && `manylinux 2.${wheel.glibc}`,
    cuda: [wheel.triton && "Triton", wheel.variant].filter(Boolean).join(", ") };
  const cells = Object.keys(AXES).map((axis) =>
    element("td", ["python", "torch"].includes(axis) ? { "data-label": AXES[axis] } : {},
      notes[axis] ? `${wheel[axis]} (${notes[axis]})` : wheel[axis]));
  const { tag, url } = wheel.release;
  const size = wheel.size >= 1e6 ? `${Math.round(wheel.size / 1e6)} MB` : "Download";
  const onclick = () => { picked = wheel; draw(); byId("copy").focus(); };
  return element("tr", {}, ...cells,
    ...(data.inStore ? [] : [element("td", {}, url ? element("a", { href: url }, tag) : tag)]),
    element("td", {}, element("a", { href: wheel.url, "aria-label": `Download ${wheel.name}` }, size)),
    element("td", {}, element("button", { type: "button", onclick }, "Command")));
}

function drawResults(found) {
  const rows = sorting ? [...found].sort((a, b) => sorting.sign * order(a[sorting.axis], b[sorting.axis])) : found;
  const headings = Object.entries(AXES).map(([axis, title]) => {
    const sign = sorting?.axis === axis ? sorting.sign : 0;
    const onclick = () => { sorting = { axis, sign: -sign || 1 }; draw(); byId(`sort-${axis}`).focus(); };
    return element("th", { scope: "col", "aria-sort": ["descending", "none", "ascending"][sign + 1] },
      element("button", { id: `sort-${axis}`, type: "button", onclick }, title));
  });
  byId("count").textContent = `${found.length.toLocaleString("en")} file${found.length === 1 ? "" : "s"}`;
  byId("results").hidden = !found.length;
  byId("results").replaceChildren(
    element("thead", {}, element("tr", {}, ...headings,
      ...(data.inStore ? [] : [element("th", { scope: "col" }, "Release")]), element("th", { scope: "col", colspan: 2 }, "File"))),
    element("tbody", {}, ...rows.slice(0, shown).map(resultRow)));
  byId("more").hidden = found.length <= shown;
}

function draw() {
  const found = wheels.filter((wheel) => fits(wheel, choice)).sort(preference(choice));
  drawFilters();
  drawAnswer(found);
  drawGrid(found);
  drawResults(found);
}

async function copyCommand() {
  getSelection().selectAllChildren(byId("command"));
  try {
    await navigator.clipboard.writeText(byId("command").textContent);
    byId("copy").textContent = "Copied";
  } catch {
    // Without https there is no clipboard API.
    byId("copy").textContent = document.execCommand("copy") ? "Copied" : "Press Ctrl+C";
  }
}

function takeEnvironment() {
  const text = byId("environment").value;
  const environment = readEnvironment(text);
  if (environment) {
    const isOfOneProject = distinct(wheels.map(projectOf)).length === 1;
    choose({ package: choice.package || (isOfOneProject && wheels.some((w) => w.package === "{{project}}") ? "{{project}}" : ""),
      flash: "", ...environment });
  } else if (text.trim()) {
    byId("verdict").textContent = "That text has no line “PyTorch version: …”. Is torch installed there?";
    byId("install").hidden = true;
  }
}

function clearChoice() {
  byId("environment").value = "";
  choose(Object.fromEntries(Object.keys(choice).map((key) => [key, ""])));
}

byId("filters").append(
  ...Object.entries(AXES).map(([axis, title]) => element("label", {}, title,
    element("select", { id: axis, onchange: (event) => choose({ [axis]: event.target.value }) }))),
  element("button", { id: "clear", type: "button", onclick: clearChoice }, "Clear"));
byId("tools").append(...Object.keys(TOOLS).map((tool, index) => element("label", {},
  element("input", { type: "radio", name: "tool", value: tool, onchange: draw, ...(index ? {} : { checked: "" }) }),
  ` ${tool}`)));
byId("environment").oninput = takeEnvironment;
byId("copy").onclick = copyCommand;
byId("grid").onkeydown = moveInGrid;
byId("more").onclick = () => { shown += 4 * PAGE_SIZE; draw(); };
onpopstate = readChoice;
readChoice();
