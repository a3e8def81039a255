// The section about one problem.

function layoutPictures(row) {
  if (!row.sketches.length) return remark("This version of tiletune no longer makes this kernel.");
  const sketches = row.sketches.map((index) => head.sketches[index]);
  const picture = (sketch) =>
    html("section", {}, html("h3", {}, sketch.title), grid(sketch), remark(sketch.caption));
  return html("div", { class: "trio" }, sketches.map(picture));
}

function timeSentence(row) {
  const time = (us, spread) => `${us.toFixed(2)} µs (spread ${(100 * spread).toFixed(1)}%)`;
  return [
    row.time_us && `Ours: ${time(row.time_us, row.spread)}.`,
    row.vendor_us && `${head.texts[row.library]}: ${time(row.vendor_us, row.vendor_spread)}.`,
    row.note && `Note: ${row.note}.`,
  ]
    .filter(Boolean)
    .join(" ");
}

function failureList(row) {
  return [
    html("h3", {}, `Failures: ${row.failures.length} of ${count(row.failedCount)}`),
    table(
      [
        { title: "outcome", cell: ([outcome]) => outcome },
        { title: "reason", cell: ([, reason]) => head.texts[reason] },
        { title: "config", cell: ([, , config]) => html("code", {}, configText(config)) },
      ],
      row.failures,
    ),
  ];
}

function showDetails(row) {
  view.chosen = row;
  show(
    "details",
    row && [
      html("h2", {}, row.name),
      html("p", {}, timeSentence(row)),
      row.config && [html("code", { class: "block" }, configText(row.config)), layoutPictures(row)],
      row.candidates > row.failedCount &&
        html(
          "div",
          { class: "pair" },
          html("section", {}, html("h3", {}, "Its search"), progressChart([row])),
          html("section", {}, html("h3", {}, "Its knobs"), knobChart([row])),
        ),
      row.failedCount > 0 && failureList(row),
    ],
  );
}

function choose(row) {
  showDetails(row);
  showProblems();
  byId("tip").hidden = true;
  byId("details").focus({ preventScroll: true });
  byId("details").scrollIntoView();
}
