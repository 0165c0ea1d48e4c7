// Shows the view that the address names, such as #regions?day=2016-10-25, and keeps it current.

const byId = (id) => document.getElementById(id);
const LISTED_UNDER = { region: "regions" };
const FILTERS = ["select", "slider"];
const COLUMNS = 6;
const NARROWEST = 240;
const GUTTER = 44; // as in style.css
const KEPT = ["source", "day"]; // between the map and a region
let current; // the document on the page
let fetched = {}; // the last one fetched, with its path
let shown = new Map(); // the widgets on the page, by what they show
let drawing = false;
let stale = false;

function address() {
  const [path, query] = location.hash.slice(1).split("?");
  return { path: path || "overview", query: new URLSearchParams(query) };
}

// Nothing while the server is away or has no results. Its next update asks again.
async function load(path) {
  const { documents } = contents;
  if (documents) return documents[Object.hasOwn(documents, path) ? path : "missing"];
  if (fetched.path === path) return fetched.document;
  const entry = (fetched = {});
  const known = /^[a-z]+(\/[\d-]+)?$/.test(path) ? path : "missing";
  const response = await fetch(served(`views/${known}`)).catch(() => null);
  if (response?.status === 500) showCondition({ state: "Could not load", problems: ["The server failed to build this view."] });
  if (!response?.ok && response?.status !== 404) return null;
  return Object.assign(entry, { path, document: await response.json() }).document;
}

// Rebuilding what has not changed would take the keyboard's focus, or a slider, from the reader.
function replaceIfChanged(node, state, build) {
  const key = JSON.stringify(state);
  if (node.key !== key) node.replaceChildren(...build());
  node.key = key;
}

function showMasthead({ campaign, dates, menu, alerts }, path, query) {
  const name = path.split("/")[0];
  const kept = `${new URLSearchParams([...query].filter(([key]) => KEPT.includes(key)))}`;
  const link = (item) => {
    const ariaCurrent = item === (LISTED_UNDER[name] ?? name) ? "page" : null;
    const count = item === "alerts" && alerts && element("span", { className: "count" }, `${alerts}`);
    const href = `#${item}${item === LISTED_UNDER[name] && kept ? `?${kept}` : ""}`;
    return element("a", { id: `menu-${item}`, href, ariaCurrent }, item, count);
  };
  replaceIfChanged(byId("menu"), [menu, name, alerts, name in LISTED_UNDER && kept], () => menu.map(link));
  byId("campaign").textContent = campaign;
  byId("dates").textContent = dates;
}

function choose({ name, kind }, value) {
  const { path, query } = address();
  query.set(name, value);
  if (kind === "link") return location.assign(`#${name}?${query}`);
  location.replace(kind === "page" ? `#${path.split("/")[0]}/${value}` : `#${path}?${query}`);
}

function controlNode(control) {
  const { name, label, kind, options } = control;
  const id = `control-${name}`;
  const input =
    kind === "slider"
      ? element("input", { id, type: "range", min: 0, max: options.length - 1 })
      : element("select", { id }, ...options.map(([value, text]) => element("option", { value }, text)));
  input.oninput = () => choose(control, kind === "slider" ? options[input.value][0] : input.value);
  return element("label", { className: kind }, label, input, kind === "slider" && element("output"));
}

// The place of a value among a control's options, or -1. A slider may hold only every few days.
function placeOf({ kind, options }, wanted) {
  const within = kind === "slider" && /^\d{4}-\d\d-\d\d$/.test(wanted) && wanted <= options.at(-1)[0];
  return options.findLastIndex(([option]) => (within ? option <= wanted : option === wanted));
}

// Returns each choice. One that is not on offer has no label.
function showControls(controls, query) {
  replaceIfChanged(byId("controls"), controls.map(({ name, options }) => [name, options]), () => controls.map(controlNode));
  return controls.map((control) => {
    const { name, kind, options } = control;
    const wanted = (FILTERS.includes(kind) && query.get(name)) || control.value;
    const index = placeOf(control, wanted);
    const [value, label] = options[index] ?? [wanted];
    const input = byId(`control-${name}`);
    input.value = kind === "slider" ? index : value;
    input.parentNode.hidden = options.length < 2 && kind !== "page" && index >= 0;
    if (kind === "slider") input.ariaValueText = input.nextSibling.value = label ?? "";
    return { name, kind, value, label };
  });
}

// Columns for each widget. Neighbours of one size share rows, and a chart left alone takes its row.
function layOut(widgets, width) {
  const runs = [];
  for (const { size, kind } of widgets) {
    if (runs.at(-1)?.size !== size) runs.push({ size, count: 0 });
    Object.assign(runs.at(-1), { count: runs.at(-1).count + 1, last: kind });
  }
  return runs.flatMap(({ size, count, last }) => {
    if (size === "wide" || width < 700) return Array(count).fill(COLUMNS);
    if (size === "small" && width > 950 && ![1, 2, 4].includes(count)) return Array(count).fill(COLUMNS / 3);
    return [...Array(count - 1).fill(COLUMNS / 2), count % 2 && last === "figure" ? COLUMNS : COLUMNS / 2];
  });
}

// On a new view each chart appears as soon as it is drawn. On an update, the old one stays until then.
async function showWidgets(widgets, choices, fresh) {
  const parent = byId("widgets");
  const room = parent.clientWidth;
  const spans = layOut(widgets, room);
  const before = shown;
  shown = new Map();
  if (fresh) parent.replaceChildren();
  for (const [place, widget] of widgets.entries()) {
    const chosen = widget.data && selection(widget, choices);
    const width = Math.floor(((room + GUTTER) * spans[place]) / COLUMNS - GUTTER);
    const key = JSON.stringify([place, width, isDark(), current.map, { ...widget, data: chosen }]);
    const part = before.get(key) ?? { node: WIDGETS[widget.kind](widget, chosen) };
    const chart = !before.delete(key) && part.node.querySelector(".chart");
    if (chart) {
      const { view, finalize } = await drawChart(chart, widget, chosen.rows, width);
      view.addEventListener("click", (_, item) => item?.cursor === "pointer" && location.assign(regionAddress(item.datum)));
      part.finalize = finalize;
    }
    part.node.style.width = `${width}px`;
    shown.set(key, part);
    const old = parent.children[place];
    if (old !== part.node) old ? old.replaceWith(part.node) : parent.append(part.node);
    if (chart) await new Promise((paint) => setTimeout(paint));
  }
  [...parent.children].slice(widgets.length).forEach((node) => node.remove());
  before.forEach((part) => part.finalize?.());
}

function heading({ headings, ...usual }, choices, wrong) {
  if (!wrong) return (headings && chosenRows(headings, choices)[0]) ?? usual;
  const { name, value } = wrong;
  return value ? { headline: `No such ${name}`, standfirst: "Choose one below." } : { headline: `Choose a ${name}` };
}

async function show() {
  const { path, query } = address();
  const next = await load(path);
  if (!next) return;
  if (current && next.map !== current.map) delete contents.shapes;
  const { view, campaign } = (current = next);
  const focused = document.activeElement.id;
  showMasthead(current, path, query);
  const chosen = showControls(view.controls, query).filter(({ kind }) => kind !== "link");
  if (focused) byId(focused)?.focus({ preventScroll: true });
  const choices = chosen.filter(({ kind }) => FILTERS.includes(kind));
  const wrong = chosen.find(({ label }) => !label);
  const { headline, standfirst } = heading(view, choices, wrong);
  byId("headline").textContent = headline;
  byId("standfirst").textContent = standfirst ?? "";
  const labels = chosen.map(({ label }) => label).join(", ");
  const about = wrong || !current.name ? headline : current.name + (labels && `: ${labels}`);
  document.title = `${about} · ${campaign} · Hustings`;
  const fresh = document.body.dataset.view !== path;
  if (fresh) scrollTo(0, 0);
  await showWidgets(wrong ? [] : view.widgets, choices, fresh);
  if (focused && document.activeElement === document.body) byId(focused)?.focus({ preventScroll: true });
  document.body.dataset.view = path;
}

// One drawing at a time. Whatever changes meanwhile is drawn once, afterwards.
async function refresh({ anew } = {}) {
  if (anew) fetched = {};
  stale = true;
  if (drawing) return;
  byId("widgets").ariaBusy = drawing = true;
  try {
    while (stale) {
      stale = false;
      await show();
    }
  } finally {
    byId("widgets").ariaBusy = drawing = false;
  }
}

addEventListener("hashchange", refresh);
addEventListener("resize", () => innerWidth >= NARROWEST && refresh());
darkness.addEventListener("change", refresh);
