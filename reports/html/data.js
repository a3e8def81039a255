// The data that report.c writes, the part of it that is in view, and what all sections share.

const byId = (id) => document.getElementById(id);
const show = (id, ...children) => byId(id).replaceChildren(html("div", {}, children));

const head = JSON.parse(byId("head").textContent);
const rows = JSON.parse(byId("rows").textContent);
const PAGE_ROWS = 25,
  MOST_GROUPS = 12;

const sum = (numbers) => numbers.reduce((a, b) => a + b, 0);
const geometricMean = (numbers) => Math.exp(sum(numbers.map(Math.log)) / numbers.length);
const quantile = (numbers, part) =>
  Float64Array.from(numbers).sort()[Math.ceil(part * numbers.length) - 1];
const count = (number) => number.toLocaleString("en");
const fixed = (number, digits) => number?.toFixed(digits);
const percent = (part) => part && `${(100 * part).toFixed(0)}%`;
const configText = (config) => config.map((index) => head.texts[index]).join(" ");

function groupBy(items, keyOf) {
  const groups = new Map();
  for (const item of items) {
    if (!groups.has(keyOf(item))) groups.set(keyOf(item), []);
    groups.get(keyOf(item)).push(item);
  }
  return [...groups];
}

const roofAt = (intensity, peak) => Math.min(intensity * head.terabytes_a_second, peak);
const timingsDiffer = rows.some((row) => row.timing !== "chained");

for (const [index, row] of rows.entries()) {
  const roof = roofAt(row.intensity, row.peak_tflops);
  row.index = index;
  row.name = timingsDiffer ? `${row.problem}, ${row.timing}` : row.problem;
  row.ofRoof = roof && row.tflops ? row.tflops / roof : undefined;
  row.failedCount = sum(Object.values(row.failed));
  row.words = [
    row.name,
    row.group,
    row.note,
    configText(row.config ?? []),
    ...Object.keys(row.failed),
  ]
    .join(" ")
    .toLowerCase();
}

const SUBSETS = {
  "All problems": () => true,
  "The vendor is faster": (row) => row.vendor_is_faster,
  "No winner": (row) => !row.config,
  "With failures": (row) => row.failedCount,
  "Stale or provisional": (row) => row.stale || row.note?.includes("provisional"),
};

const view = { rows, order: null, descending: false, page: 0, chosen: null };

const link = (row) => html("button", { class: "link", click: () => choose(row) }, row.name);
const speedup = (ratio) => ratio && html("span", { class: ratio < 1 && "loss" }, ratio.toFixed(3));
