// The table of features. Only one page of rows is ever in the document, so size costs little.

const PAGE = 20;
const KINDS = { leak: "possible leak", id: "ID", duplicate: "duplicate", mostly_missing: "mostly missing", constant: "constant" };
const LARGEST_FIRST = ["score", "reliable", "frequency", "missing"];
const byId = (id) => document.getElementById(id);

const columns = data.columns;
const names = columns.feature;
const folded = names.map((name) => name.toLowerCase());
const details = new Map(data.details.map((detail) => [detail.feature, detail]));
const findings = names.map(() => []);
for (const [row, reason] of data.findings) findings[row].push(data.reasons[reason]);
columns.score = columns.score.map((score) => (score === null ? null : Number(score)));
columns.group = columns.group.map((group) => group || null);
columns.findings = findings.map((found) => (found.length ? Object.keys(KINDS).indexOf(found[0][0]) : null));

// Bars run from no signal to perfect where the scale has both, and otherwise to the best score.
const barStart = data.scale === "AUC" ? 0.5 : 0;
const barEnd = ["AUC", "R²"].includes(data.scale)
  ? 1
  : columns.score.reduce((best, score) => (Number.isFinite(score) ? Math.max(best, score) : best), 1e-12);

const FILTERS = {
  all: () => true,
  reliable: (row) => columns.reliable[row] > 0,
  flagged: (row) => findings[row].length > 0,
  grouped: (row) => columns.group[row] !== null,
};
const view = { key: null, sign: 1, group: null, page: 0, order: names.map((_, row) => row), rows: [], open: new Set() };

function sortBy(key) {
  view.sign = key === view.key ? -view.sign : LARGEST_FIRST.includes(key) ? -1 : 1;
  view.key = key;
  const cells = columns[key];
  const compare = key === "feature" ? new Intl.Collator("en", { numeric: true }).compare : (a, b) => a - b;
  view.order.sort((a, b) =>
    (cells[a] === null) - (cells[b] === null) || view.sign * compare(cells[a], cells[b]) || a - b);
  for (const heading of document.querySelectorAll("#table th")) {
    if (heading.dataset.key === key) heading.setAttribute("aria-sort", view.sign > 0 ? "ascending" : "descending");
    else heading.removeAttribute("aria-sort");
  }
  applyFilters();
}

function applyFilters() {
  const text = byId("filter").value.trim().toLowerCase();
  const wanted = FILTERS[byId("show").value];
  view.rows = view.order.filter((row) =>
    wanted(row) && folded[row].includes(text) && (view.group === null || columns.group[row] === view.group));
  byId("ungroup").hidden = view.group === null;
  byId("ungroup").textContent = `Group ${view.group} ✕`;
  turnTo(0);
}

function showGroup(group) {
  view.group = group;
  applyFilters();
}

function button(attributes, action, ...children) {
  const node = html("button", { type: "button", ...attributes }, ...children);
  node.addEventListener("click", action);
  return node;
}

function featureRow(row) {
  const { score, reliable, rank, rank_low, rank_high, frequency, q_value, missing, group } =
    Object.fromEntries(Object.entries(columns).map(([key, cells]) => [key, cells[row]]));
  const number = (value, spell) =>
    html("td", { class: value ? "number" : "number faint" }, value === null ? "" : spell(value));
  const label = html("bdi", {}, names[row]);
  const name = details.has(names[row]) || findings[row].length
    ? button({ title: names[row], "aria-expanded": false }, () => toggle(row, line), label)
    : html("span", { title: names[row] }, label);
  const filled = Math.min(Math.max((score - barStart) / (barEnd - barStart), 0), 1);
  const line = html("tr", { class: "feature" },
    html("td", { class: "name" }, name),
    html("td", {}, score === null ? [] : [
      html("span", { class: "score" }, Math.abs(score) < 100 ? score.toFixed(3) : brief(score)),
      html("span", { class: reliable ? "bar reliable" : "bar" }, html("i", { style: `width:${100 * filled}%` })),
    ]),
    html("td", {}, [
      html("span", { class: "faint" }, q_value === null ? "untested" : "no"),
      html("span", { class: "badge together" }, "only together"),
      html("span", { class: "badge yes" }, "yes"),
    ][reliable]),
    number(rank, whole),
    number(rank_high, (high) => (high === rank_low ? whole(high) : `${whole(rank_low)} – ${whole(high)}`)),
    number(frequency, percent),
    number(q_value, (q) => (q < 0.001 ? "< 0.001" : `${reliable === 2 ? "≤ " : ""}${q.toFixed(3)}`)),
    number(missing, percent),
    number(group, () => button({ class: "link", title: "Show this group" }, () => showGroup(group), whole(group))),
    html("td", { class: "findings" }, findings[row].map(([kind, reason]) => html("span", { class: `badge ${kind}`, title: reason }, KINDS[kind]))));
  return line;
}

function toggle(row, line) {
  if (view.open.delete(row)) {
    line.nextElementSibling.remove();
    line.querySelector("button").setAttribute("aria-expanded", false);
  } else {
    view.open.add(row);
    expand(row, line);
  }
}

function expand(row, line) {
  const holder = html("div", { class: "opened" },
    names[row].length > 18 ? html("p", {}, html("b", {}, names[row])) : null,
    findings[row].map(([kind, reason]) => html("p", {}, html("span", { class: `badge ${kind}` }, KINDS[kind]), " ", reason)));
  line.after(html("tr", { class: "detail" }, html("td", { colspan: line.cells.length }, holder)));
  line.querySelector("button").setAttribute("aria-expanded", true);
  if (details.has(names[row])) drawDetail(holder, details.get(names[row]));
}

function turnTo(page) {
  view.page = page;
  const start = page * PAGE;
  const rows = view.rows.slice(start, start + PAGE);
  const lines = rows.map(featureRow);
  const nothing = html("tr", {}, html("td", { class: "empty", colspan: 10 }, "No feature matches."));
  byId("table").tBodies[0].replaceChildren(...(rows.length ? lines : [nothing]));
  rows.forEach((row, i) => view.open.has(row) && expand(row, lines[i]));
  const span = rows.length ? `${whole(start + 1)} to ${whole(start + rows.length)} of ${whole(view.rows.length)}` : "0";
  byId("count").textContent = view.rows.length < names.length ? `${span}, filtered from ${whole(names.length)}` : span;
  byId("previous").disabled = page === 0;
  byId("next").disabled = start + PAGE >= view.rows.length;
}

// As in featrank's own files, an apostrophe keeps a spreadsheet from running text as a formula.
function csvCell(cell) {
  if (typeof cell !== "string") return cell ?? "";
  const text = /^'*(\s*[=+\-@]|[\t\r])/.test(cell) ? `'${cell}` : cell;
  return /[",;\t\r\n]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text;
}

function download() {
  const words = {
    reliable: (row) => ["", "together", "alone"][columns.reliable[row]],
    findings: (row) => findings[row].map(([kind]) => kind).join(" "),
  };
  const keys = Object.keys(columns);
  const lines = view.rows.map((row) => keys.map((key) => csvCell(words[key]?.(row) ?? columns[key][row])));
  // Excel reads UTF-8 only after a byte order mark.
  const file = new Blob(["\ufeff", [keys, ...lines, []].join("\r\n")], { type: "text/csv" });
  const link = html("a", { href: URL.createObjectURL(file), download: "features.csv" });
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60000);
}

for (const heading of document.querySelectorAll("#table th")) {
  heading.addEventListener("click", () => sortBy(heading.dataset.key));
}
byId("filter").addEventListener("input", applyFilters);
byId("show").addEventListener("change", applyFilters);
byId("ungroup").addEventListener("click", () => showGroup(null));
byId("previous").addEventListener("click", () => turnTo(view.page - 1));
byId("next").addEventListener("click", () => turnTo(view.page + 1));
byId("download").addEventListener("click", download);
byId("copy").addEventListener("click", () => {
  getSelection().selectAllChildren(byId("paragraph"));
  // The newer clipboard interface is closed to a page inside a notebook.
  byId("copy").textContent = document.execCommand("copy") ? "Copied" : "Selected: now copy it";
});
// A notebook runs this page in a frame, where a link to an anchor would load the notebook itself.
for (const link of document.querySelectorAll('a[href^="#"]')) {
  link.addEventListener("click", (event) => {
    event.preventDefault();
    byId(link.hash.slice(1)).scrollIntoView();
  });
}
let drawnWidth = innerWidth;
addEventListener("resize", () => {
  if (innerWidth !== drawnWidth) turnTo(view.page);
  drawnWidth = innerWidth;
});

// The first feature starts open, to show that features do open.
if (columns.reliable[0] === 2 && details.has(names[0])) view.open.add(0);
applyFilters();
