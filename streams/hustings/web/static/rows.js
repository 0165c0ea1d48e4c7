"use strict";
// A widget's data: unpacked, filtered by the reader's choices, counted and described.

const unpacked = new WeakMap();

function unpack(data) {
  if (!unpacked.has(data)) {
    const names = Object.keys(data);
    const columns = Object.values(data).map((column) =>
      column.texts ? column.codes.map((code) => column.texts[code] ?? null) : column,
    );
    const row = (_, i) => Object.fromEntries(names.map((name, j) => [name, columns[j][i]]));
    unpacked.set(data, columns[0].map(row));
  }
  return unpacked.get(data);
}

// A row with no value in a chosen column, such as a poll's source, belongs to every choice.
function chosenRows(data, choices) {
  return unpack(data).filter((row) => choices.every(({ name, value }) => (row[name] ?? value) === value));
}

// As `Selection` in picture.py: a widget's rows, title and caption under the reader's choices.
function selection(widget, choices) {
  const filters = choices.filter(({ name }) => name in widget.data && !widget.ignores?.includes(name));
  const rows = chosenRows(widget.data, filters);
  const labels = filters.map(({ label }) => label).join(", ");
  return { rows, title: widget.title + (labels && ` (${labels})`), whom: counted(widget.whom, rows) };
}

function counted(whom, rows) {
  if (!whom.includes("{users}") || !rows.length || !("users" in rows[0])) return whom;
  const estimates = rows.filter((row) => (row.kind ?? "estimate").match(/estimate|provisional/));
  const today = estimates.filter((row) => row.day === estimates.at(-1).day);
  const regions = new Map(today.map((row) => [row.region, row.users]));
  const users = [...regions.values()].reduce((sum, count) => sum + count, 0);
  const open = today.some((row) => row.kind === "provisional") ? " (provisional)" : "";
  return users ? whom.replace("{users}", users.toLocaleString("en")) + open : "The head count is withheld";
}
