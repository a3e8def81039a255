// The table of problems, the filter, and the start.

// `key` is the member that sorts it. A column that is empty in every row is left out.
const COLUMNS = [
  { title: "problem", key: "index", cell: link },
  { title: "group", key: "group", cell: (row) => row.group },
  { title: "µs", key: "time_us", number: true, cell: (row) => fixed(row.time_us, 2) },
  { title: "vendor µs", key: "vendor_us", number: true, cell: (row) => fixed(row.vendor_us, 2) },
  { title: "speed-up", key: "speedup", number: true, cell: (row) => speedup(row.speedup) },
  { title: "TFLOP/s", key: "tflops", number: true, cell: (row) => fixed(row.tflops, 1) },
  { title: "of the roof", key: "ofRoof", number: true, cell: (row) => percent(row.ofRoof) },
  { title: "tried", key: "candidates", number: true, cell: (row) => row.candidates },
  { title: "failed", key: "failedCount", number: true, cell: (row) => row.failedCount || "" },
  { title: "note", key: "note", cell: (row) => row.note },
].filter(({ key }) => rows.some((row) => row[key] !== undefined));

// Rows without a value come last either way.
function compareRows(first, second) {
  const [a, b] = [first[view.order], second[view.order]];
  if (a === undefined || b === undefined) return (a === undefined) - (b === undefined);
  return (view.descending ? -1 : 1) * ((a > b) - (a < b));
}

function showProblems(change = {}) {
  Object.assign(view, change);
  const focused = document.activeElement.id;
  const sorter = ({ title, key }) =>
    html(
      "button",
      {
        id: `by-${key}`,
        click: () =>
          showProblems({ order: key, descending: key === view.order && !view.descending, page: 0 }),
      },
      title,
      key === view.order && (view.descending ? " ▼" : " ▲"),
    );
  const first = view.page * PAGE_ROWS,
    end = Math.min(first + PAGE_ROWS, view.rows.length);
  const turner = (text, step, disabled) =>
    html(
      "button",
      { id: text.toLowerCase(), disabled, click: () => showProblems({ page: view.page + step }) },
      text,
    );
  const sorted = view.order ? [...view.rows].sort(compareRows) : view.rows;
  show(
    "problems",
    table(
      COLUMNS.map((column) => ({ ...column, title: sorter(column) })),
      sorted.slice(first, end),
      (row) => ({ class: row === view.chosen && "chosen" }),
    ),
    view.rows.length > PAGE_ROWS &&
      html(
        "div",
        { class: "pager" },
        turner("Previous", -1, first === 0),
        turner("Next", 1, end === view.rows.length),
        `${count(first + 1)} to ${count(end)} of ${count(view.rows.length)}`,
      ),
  );
  byId(focused)?.focus();
}

// A knob's number must be whole: group_m=1 is not in group_m=16.
function wordPattern(word) {
  const escaped = word.replace(/\W/g, "\\$&");
  return new RegExp(/=.*\d$/.test(word) ? `${escaped}(?!\\d)` : escaped);
}

function showAll() {
  const words = byId("search").value.toLowerCase().split(/\s+/).map(wordPattern);
  const belongs = SUBSETS[byId("subset").value];
  view.rows = rows.filter((row) => belongs(row) && words.every((word) => word.test(row.words)));
  showFigures();
  const charts = {
    vendor: vendorChart,
    roofline: rooflineChart,
    progress: progressChart,
    knobs: knobChart,
    failures: failureTable,
  };
  for (const [id, chart] of Object.entries(charts))
    show(id, view.rows.length ? chart(view.rows) : remark("No problem passes the filter."));
  showDetails(view.rows.find((row) => row.config) ?? view.rows[0]);
  showProblems({ page: 0 });
}

function start() {
  const { device, driver, date, version } = head;
  document.title = byId("title").textContent = `tiletune on ${device.name ?? device.label}`;
  byId("subtitle").textContent = [
    device.label,
    !device.simulated && `driver ${driver}`,
    date && `last run ${date}`,
    `tiletune ${version}`,
  ]
    .filter(Boolean)
    .join(" · ");
  byId("simulated").hidden = !device.simulated;
  byId("subset").append(...Object.keys(SUBSETS).map((name) => html("option", {}, name)));
  byId("subset").addEventListener("change", showAll);
  let typing;
  byId("search").addEventListener("input", () => {
    clearTimeout(typing);
    typing = setTimeout(showAll, 120);
  });
  showAll();
}

start();
