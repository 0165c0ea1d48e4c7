// Saves a widget as a file that is named for what it holds.

// A spreadsheet runs a cell that starts like a formula, even a quoted one.
function csvCell(value) {
  if (typeof value !== "string") return value ?? "";
  return `"${value.replace(/^(?=\s*[=+\-@]|[\t\r])/, "'").replaceAll('"', '""')}"`;
}

async function fromPicture(write, ...parts) {
  const { view, finalize } = await drawPicture(...parts);
  return write(view).finally(finalize);
}

const FILES = {
  CSV(widget, { rows }) {
    const columns = Object.keys(widget.data);
    const lines = [columns, ...rows.map((row) => columns.map((column) => row[column]))];
    const text = lines.map((line) => line.map(csvCell).join(",") + "\r\n").join("");
    return new Blob(["\ufeff", text], { type: "text/csv" });
  },
  async PNG(...parts) {
    const canvas = await fromPicture((view) => view.toCanvas(2), ...parts);
    return new Promise((done) => canvas.toBlob(done));
  },
  async SVG(...parts) {
    return new Blob([await fromPicture((view) => view.toSVG(), ...parts)], { type: "image/svg+xml" });
  },
};

async function save(format, widget, chosen, { campaign, credit }) {
  const words = `${campaign} ${chosen.title}`.toLowerCase().match(/[\p{L}\p{M}\p{N}]+/gu);
  const days = chosen.rows.filter((row) => row.day && !/poll|alert/.test(row.kind)).map((row) => row.day);
  const name = [words.join("-").slice(0, 120), ...days.sort().slice(-1)].join("-");
  const href = URL.createObjectURL(await FILES[format](widget, chosen, credit));
  Object.assign(document.createElement("a"), { href, download: `${name}.${format.toLowerCase()}` }).click();
  URL.revokeObjectURL(href);
}
