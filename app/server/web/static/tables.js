// Tables, on pages and in saved files: sorting, and the download, which is read from the table itself so that the two agree.
// A cell's `data-value` is its exact value. A `hidden` column is only in the download; a bar or a control is only on the page.
"use strict";

const tables = (() => {
  // As in app/tables.py: a spreadsheet must not run anyone's text, but a signed number is no formula.
  const FORMULA = /^ *(?![+-][\d.]*(e[+-]?\d+)?$)[=+\-@\t\r\n]/;

  function valueOf(cell) {
    if ("value" in cell.dataset) return cell.dataset.value;
    const copy = cell.cloneNode(true);
    for (const mark of copy.querySelectorAll("[aria-hidden], [data-unreliable]")) mark.remove();
    return copy.textContent.replace(/\s*\n\s*/g, " ").trim();
  }

  function asTsv(table) {
    const cells = (row) => [...row.cells].filter((cell) => !cell.matches("[aria-hidden], [data-control]"));
    const header = cells(table.tHead.rows[0]).map((cell) => cell.dataset.value ?? valueOf(cell).toLowerCase().replace(/\W+/g, "_"));
    const marked = table.querySelector("[data-unreliable]");
    const rows = [...table.tBodies[0].rows].filter((row) => !row.matches("[data-control]")).map((row) =>
      [...cells(row).map(valueOf), ...marked ? [String(!row.querySelector("[data-unreliable]"))] : []]);
    const safe = (text) => FORMULA.test(text) ? `'${text}` : text;
    const quoted = (text) => /["\t\r\n]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text;
    return [[...header, ...marked ? ["reliable"] : []], ...rows].map((row) => `${row.map(safe).map(quoted).join("\t")}\n`);
  }

  function download(blob, name) {
    const link = Object.assign(document.createElement("a"), { href: URL.createObjectURL(blob), download: name });
    link.click();
    setTimeout(URL.revokeObjectURL, 60_000, link.href);
  }

  document.addEventListener("click", ({ target }) => {
    if (!target.matches("[data-tsv]")) return;
    const figure = target.closest(".table");
    download(new Blob(asTsv(figure.querySelector("table")), { type: "text/tab-separated-values" }), `${figure.dataset.file}.tsv`);
  });

  function button(text, onclick) {
    return Object.assign(document.createElement("button"), { type: "button", textContent: text, onclick });
  }

  function sortBy(heading) {
    const body = heading.closest("table").tBodies[0], sign = heading.ariaSort === "ascending" ? -1 : 1;
    const numeric = heading.classList.contains("number"), words = new Intl.Collator(undefined, { numeric: true });
    const keyed = [...body.rows].map((row) => {
      const value = valueOf(row.cells[heading.cellIndex]);
      return { row, key: numeric ? parseFloat(value) : value };
    });
    keyed.sort((a, b) => numeric
      ? isNaN(a.key) - isNaN(b.key) || sign * (a.key - b.key)
      : sign * words.compare(a.key, b.key));
    for (const other of heading.parentElement.cells) other.ariaSort = null;
    heading.ariaSort = sign > 0 ? "ascending" : "descending";
    body.replaceChildren();
    for (const { row } of keyed) body.append(row);
  }

  function enhance(root) {
    for (const heading of root.querySelectorAll("[data-sortable] thead th")) {
      heading.replaceChildren(button(heading.textContent, () => sortBy(heading)));
    }
    for (const frame of root.querySelectorAll(".scroll")) {
      const { rows } = frame.querySelector("tbody"); // The style sheet hides the end of a long table.
      if (!rows.length || getComputedStyle(rows[rows.length - 1]).display !== "none") continue;
      frame.after(button(`Show all ${rows.length.toLocaleString("en")} rows`, ({ target }) => {
        frame.classList.add("whole");
        target.remove();
      }));
    }
  }

  enhance(document);
  return { enhance, download };
})();
