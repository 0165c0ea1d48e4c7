// Draws each kind of widget in widgets.py. Text only ever becomes text nodes, never markup.

function element(tag, properties, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children.filter(Boolean));
  return node;
}

function tinted(node, colour) {
  if (colour) node.style.setProperty("--tint", themed(colour));
  return node;
}

// A region opens on the day and the source that the reader was looking at.
function regionAddress({ region, source, day }) {
  const known = Object.entries({ region, source, day }).filter(([, value]) => value);
  return `#region?${new URLSearchParams(known)}`;
}

function framed(widget, chosen, ...body) {
  const id = `figure-${widget.id}`;
  const title = element("h2", {}, widget.title);
  if (!chosen.rows.length) {
    const why = element("p", { className: "empty" }, widget.empty ?? "Too little to go on.");
    return element("figure", { id }, element("figcaption", {}, title), why);
  }
  const button = (format) => {
    const onclick = () => save(format, widget, chosen, current);
    const id = `${format === "CSV" ? "save" : format.toLowerCase()}-${widget.id}`;
    return element("button", { id, onclick, ariaLabel: `${widget.title}, as ${format}` }, format);
  };
  const buttons = element("div", { className: "saves" }, ...Object.keys(FILES).map(button));
  const whom = element("p", {}, chosen.whom.replace(/(\d) (?=[A-Z])/g, "$1\u00a0"));
  const key = widget.key && element("p", { className: "key" }, widget.key);
  return element("figure", { id }, element("figcaption", {}, title, buttons, whom), ...body.filter(Boolean), key);
}

function formatted(number, format) {
  const digits = Number(format.match(/\d/) ?? 0);
  const style = format.endsWith("%") ? "percent" : "decimal";
  return number?.toLocaleString("en", { style, minimumFractionDigits: digits, maximumFractionDigits: digits }) ?? "–";
}

function shortDate(day) {
  return new Date(day).toLocaleDateString("en-GB", { day: "numeric", month: "short", timeZone: "UTC" }).replace(" ", "\u00a0");
}

function tableCell(row, [name, , format]) {
  if (format) return element("td", { className: "number" }, formatted(row[name], format));
  const link = name === "name" && row.region && element("a", { href: regionAddress(row) }, row.name);
  return element("td", {}, link || (name === "day" ? shortDate(row.day) : row[name]));
}

const WIDGETS = {
  figure(widget, chosen) {
    const entry = ([name, colour]) => tinted(element("li", {}, name), colour);
    const entries = Object.entries(widget.legend).map(entry);
    const legend = entries.length && element("ul", { className: "legend" }, ...entries);
    return framed(widget, chosen, legend, element("div", { className: "chart" }));
  },

  table(widget, chosen) {
    const heading = ([, text, format]) => element("th", { scope: "col", className: format && "number" }, text);
    const line = (row) => element("tr", {}, ...widget.columns.map((column) => tableCell(row, column)));
    const head = element("thead", {}, element("tr", {}, ...widget.columns.map(heading)));
    const table = element("table", {}, head, element("tbody", {}, ...chosen.rows.map(line)));
    const scroller = { className: "scroll", tabIndex: 0, role: "group", ariaLabel: widget.title };
    return framed(widget, chosen, element("div", scroller, table));
  },

  stats({ items, whom }) {
    const stat = ({ label, value, details, colour }) => {
      const lines = [value, ...details].map((text) => element("dd", {}, text));
      return tinted(element("div", {}, element("dt", {}, label), ...lines), colour);
    };
    const long = items.some(({ value }) => value.length > 6);
    const wordy = items.some(({ details }) => details.some((text) => text.length > 15));
    const list = element("dl", {}, ...items.map(stat));
    list.classList.toggle("long", long);
    list.classList.toggle("pairs", long || wordy || items.length === 4);
    return element("section", { className: "stats" }, list, whom && element("p", { className: "key" }, whom));
  },

  card({ label, title, lines, colour, link }) {
    const card = element(
      "article",
      {},
      element("p", { className: "label" }, label),
      element("h2", {}, title),
      ...lines.map((line) => element("p", {}, line)),
      link && (contents.documents?.[link[1]] ?? !contents.documents) && element("a", { href: `#${link[1]}` }, link[0]),
    );
    return tinted(card, colour);
  },
};
