// Draws a widget's Vega-Lite: in the page, in either theme, or as a picture that stands alone.

const contents = JSON.parse(document.getElementById("contents").textContent);
const darkness = matchMedia("screen and (prefers-color-scheme: dark)");
const brush = document.createElement("canvas").getContext("2d");
const LEAST_CONTRAST = 4.5;
const MAX_HEIGHT = 520;

// A browser that darkens pages against their wishes changes what the system colour Canvas is.
function isDark() {
  return darkness.matches || channels(getComputedStyle(document.getElementById("canvas")).backgroundColor)[0] < 128;
}

function channels(colour) {
  brush.fillStyle = colour;
  return brush.fillStyle.match(/^#(..)(..)(..)$/)?.slice(1).map((pair) => parseInt(pair, 16));
}

// As WCAG 2 defines it, plus the 0.05 that its contrast ratio adds.
function luminance(rgb) {
  const [r, g, b] = rgb.map((c) => (c <= 10 ? c / 3294.6 : ((c / 255 + 0.055) / 1.055) ** 2.4));
  return 0.2126 * r + 0.7152 * g + 0.0722 * b + 0.05;
}

// In the dark theme a grey has its counterpart, and a party's colour is lightened until it shows.
function themed(colour) {
  if (!isDark()) return colour;
  if (Object.hasOwn(contents.dark, colour)) return contents.dark[colour];
  const least = LEAST_CONTRAST * luminance(channels(contents.dark[contents.theme.background]));
  let rgb = channels(colour);
  while (rgb && luminance(rgb) < least) rgb = rgb.map((c) => Math.ceil(c + (255 - c) / 20));
  return rgb ? `rgb(${rgb})` : colour;
}

function recoloured(spec) {
  return JSON.parse(JSON.stringify(spec), (key, value) => {
    const change = (each) => (typeof each === "string" ? themed(each) : each);
    if (key === "range" && Array.isArray(value)) return value.map(change);
    return /^(fill|stroke|value|background|\w*[cC]olor)$/.test(key) && value?.[0] === "#" ? change(value) : value;
  });
}

// Vega marks the objects it is given, and uses text as keys, so the word "constructor" breaks it.
function safeCopy(spec) {
  const safe = (_, value) => (typeof value === "string" && value in Object.prototype ? `${value}\u200b` : value);
  return JSON.parse(JSON.stringify(spec, safe));
}

// Without the name and password that the page's own address may hold, which `fetch` refuses.
function served(path) {
  return new URL(path, location.origin + location.pathname);
}

async function embed(node, spec, rows, options) {
  if (spec.projection) contents.shapes ??= await (await fetch(served("shapes"))).json();
  const datasets = { rows, shapes: spec.projection ? contents.shapes : [] };
  return vegaEmbed(node, safeCopy({ data: { name: "rows" }, ...spec, datasets }), {
    mode: "vega-lite",
    renderer: "svg",
    ast: true, // interpret expressions: the page's policy forbids eval
    actions: false,
    defaultStyle: false,
    tooltip: { disableDefaultStyle: true },
    ...options,
  });
}

function drawChart(node, widget, rows, width) {
  const aspect = widget.spec.usermeta?.aspect;
  const spec = recoloured({ ...widget.spec, background: "transparent", config: contents.theme });
  const size = { width, ...(aspect && { height: Math.min(width * aspect, MAX_HEIGHT) }) };
  const autosize = { type: "fit-x", contains: "padding" };
  const patch = (compiled) => ({ ...compiled, autosize }); // Vega-Lite warns if it has a row per name
  return embed(node, { ...spec, ...size, description: widget.title }, rows, { patch });
}

function wrapped(text, characters) {
  return text.match(new RegExp(`\\S.{0,${characters - 1}}(?=\\s|$)|\\S{${characters}}`, "g")) ?? [];
}

// As `picture` in picture.py. It is always on white, for print.
function drawPicture(widget, { rows, title, whom }, credit) {
  const { frame, foot, theme } = contents;
  const legend = Object.keys(widget.legend ?? {}).length && { legend: frame.legend };
  const withLegend = (_, node) => (node?.type === "nominal" && "legend" in node ? { ...node, ...legend } : node);
  const { usermeta, padding, height, projection, params, ...chart } = JSON.parse(JSON.stringify(widget.spec), withLegend);
  const lines = [widget.key, credit].flatMap((text) => wrapped(text, frame.noteCharacters));
  const spec = {
    width: Math.max(frame.width, usermeta?.width ?? 0),
    height: height ?? Math.min(frame.width * usermeta.aspect, MAX_HEIGHT),
    padding: frame.padding,
    projection,
    params,
    title: {
      text: wrapped(title, frame.titleCharacters),
      subtitle: wrapped(whom.charAt(0).toUpperCase() + whom.slice(1), frame.noteCharacters),
    },
    layer: [chart, { ...foot, data: { values: [{ lines }] } }],
    config: { ...theme, legend: { ...theme.legend, orient: "top" } },
  };
  return embed(document.createElement("div"), spec, rows, { renderer: "none" });
}
