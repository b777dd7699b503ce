// Saves rows as CSV that is safe to open in a spreadsheet, as export/spreadsheet.py does.

function csvCell(value) {
  if (typeof value !== "string") return value ?? "";
  const guard = /^ *[=+\-@\t\r\n']/.test(value) ? "'" : "";
  return `"${guard}${value.replaceAll('"', '""')}"`;
}

function downloadCsv(name, rows) {
  const lines = rows.map((row) => `${row.map(csvCell).join(",")}\r\n`);
  const href = URL.createObjectURL(new Blob(["\ufeff", lines.join("")], { type: "text/csv" }));
  const download = `${name.toLowerCase().replace(/\W+/g, "-")}.csv`;
  Object.assign(document.createElement("a"), { href, download }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
