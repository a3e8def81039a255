// The figures and charts about all problems in view.

function showFigures() {
  const figure = (value, text, kind = false) =>
    html("div", {}, html("b", { class: kind }, value), text);
  const winners = view.rows.filter((row) => row.config).length;
  const ratios = view.rows.map((row) => row.speedup).filter(Boolean);
  const losses = view.rows.filter((row) => row.vendor_is_faster).length;
  const parts = view.rows.map((row) => row.ofRoof).filter(Boolean);
  const failed = sum(view.rows.map((row) => row.failedCount));
  byId("figures").replaceChildren(
    figure(
      count(winners),
      `of ${count(view.rows.length)} problems have a winner`,
      winners < view.rows.length && "loss",
    ),
    figure(
      ratios.length ? `${geometricMean(ratios).toFixed(3)}×` : "–",
      "over the vendor, geometric mean",
    ),
    figure(
      count(losses),
      `of ${count(ratios.length)} are faster in the vendor's library`,
      losses > 0 && "loss",
    ),
    figure(parts.length ? percent(quantile(parts, 0.5)) : "–", "of the roofline, median"),
    figure(
      count(failed),
      `of ${count(sum(view.rows.map((row) => row.candidates)))} candidates failed`,
    ),
  );
}

function groupTable(compared) {
  const groups = groupBy(
    compared.filter((row) => row.group),
    (row) => row.group,
  )
    .map(([name, members]) => ({
      name,
      members,
      mean: geometricMean(members.map((row) => row.speedup)),
    }))
    .sort((a, b) => a.mean - b.mean);
  return (
    groups.length > 0 && [
      table(
        [
          { title: "group", cell: (group) => group.name },
          { title: "problems", number: true, cell: (group) => count(group.members.length) },
          { title: "geometric mean", number: true, cell: (group) => speedup(group.mean) },
          { title: "least", number: true, cell: (group) => speedup(group.members[0].speedup) },
          { title: "most", number: true, cell: (group) => speedup(group.members.at(-1).speedup) },
        ],
        groups.slice(0, MOST_GROUPS),
      ),
      groups.length > MOST_GROUPS &&
        remark(`The weakest ${MOST_GROUPS} of ${count(groups.length)} groups.`),
    ]
  );
}

function vendorChart() {
  const compared = view.rows.filter((row) => row.speedup).sort((a, b) => a.speedup - b.speedup);
  if (!compared.length) return remark("No problem here has a time of the vendor's.");
  const libraries = new Set(compared.map((row) => head.texts[row.library]));
  return [
    plot(
      { title: "problems, by speed-up", whole: true, values: [1, compared.length] },
      { title: "speed-up", log: true, values: [1, compared[0].speedup, compared.at(-1).speedup] },
      (x, y) => {
        const points = compared.map((row, i) => [x(i + 1), y(row.speedup), row]);
        const those = (lost) => points.filter(([, , row]) => row.vendor_is_faster === lost);
        return [
          line("vendor", [
            [PLOT.left, y(1)],
            [PLOT.width - PLOT.right, y(1)],
          ]),
          dots("ours", those(false), points.length),
          dots("loss", those(true), points.length),
          pointer(points, (row) => `${row.name}: ${row.speedup.toFixed(3)}×`, choose),
        ];
      },
    ),
    legend(
      ["ours", "we are faster"],
      ["loss", "the vendor is"],
      ["vendor", [...libraries].join("; ")],
    ),
    groupTable(compared),
  ];
}

function rooflineChart() {
  const timed = view.rows.filter((row) => row.ofRoof);
  if (!timed.length) return remark("No problem here has a time and a known roof.");
  const compared = timed.filter((row) => row.speedup);
  const vendorRate = (row) => row.tflops / row.speedup;
  const peaks = [...new Set(timed.map((row) => row.peak_tflops))];
  const ridge = (peak) => peak / head.terabytes_a_second;
  const intensities = [
    ...timed.map((row) => row.intensity),
    ...peaks.flatMap((peak) => [ridge(peak) / 2, 2 * ridge(peak)]),
  ];
  const [least, most] = [quantile(intensities, 1e-9) / 1.2, quantile(intensities, 1)];
  const rates = [
    ...timed.map((row) => row.tflops),
    ...compared.map(vendorRate),
    ...peaks.flatMap((peak) => [roofAt(least, peak), 1.3 * peak]),
  ];
  return [
    plot(
      { title: "FLOPs a byte", log: true, values: [least, most] },
      { title: "TFLOP/s", log: true, values: rates },
      (x, y) => {
        const points = timed.map((row) => [x(row.intensity), y(row.tflops), row]);
        return [
          dots(
            "vendor",
            compared.map((row) => [x(row.intensity), y(vendorRate(row))]),
            points.length,
          ),
          dots("ours", points),
          peaks.map((peak) => [
            line(
              "roof",
              [least, Math.max(least, ridge(peak)), most].map((at) => [x(at), y(roofAt(at, peak))]),
            ),
            svg(
              "text",
              { x: x(most), y: y(peak) - 4, "text-anchor": "end" },
              count(Math.round(peak)),
            ),
          ]),
          pointer(points, (row) => `${row.name}: ${percent(row.ofRoof)} of the roof`, choose),
        ];
      },
    ),
    legend(
      ["ours", "our winner"],
      ["vendor", "the vendor"],
      ["roof", `${head.terabytes_a_second.toFixed(2)} TB/s, and each type's peak`],
    ),
  ];
}

// For each count of candidates, all rows' gaps in percent, in order. Until a candidate works, a
// row has the gap of the first that does.
function gapsAfter(counts, searched) {
  const gaps = counts.map(() => new Float64Array(searched.length));
  searched.forEach(({ progress }, row) => {
    for (let i = 0, step = 0; i < counts.length; i++) {
      while (step + 1 < progress.length && progress[step + 1][0] <= counts[i]) step++;
      gaps[i][row] = 100 * (progress[step][1] / progress[progress.length - 1][1] - 1);
    }
  });
  return gaps.map((all) => all.sort());
}

function progressChart(some) {
  const searched = some.filter((row) => row.progress.length && row.candidates > 1);
  if (!searched.length) return remark("No search here has two candidates in a known order.");
  const most = quantile(
    searched.map((row) => row.candidates),
    1,
  );
  const stride = searched.length > 1 ? Math.ceil(most / 50) : 1;
  const counts = Array.from({ length: Math.ceil((most - 1) / stride) + 1 }, (_, i) =>
    Math.min(1 + i * stride, most),
  );
  const gaps = gapsAfter(counts, searched);
  const curve = (part) => counts.map((n, i) => [n, gaps[i][Math.ceil(part * searched.length) - 1]]);
  const curves =
    searched.length > 1
      ? [
          ["faint", curve(0.9)],
          ["ours", curve(0.5)],
        ]
      : [["ours", curve(1)]];
  return [
    plot(
      { title: "candidates tried", whole: true, values: [1, most] },
      { title: "slower than the best", unit: "%", values: [0, 1, curves[0][1][0][1]] },
      (x, y) =>
        curves.map(([kind, points]) =>
          stairs(
            kind,
            points.map(([n, gap]) => [x(n), y(gap)]),
          ),
        ),
    ),
    searched.length > 1 &&
      legend(["ours", "the median problem"], ["faint", "nine in ten are below this"]),
  ];
}

function commonest(some, knob) {
  const values = groupBy(
    some.filter((row) => row.config),
    (row) => head.texts[row.config[knob]],
  );
  return values
    .sort((a, b) => b[1].length - a[1].length)
    .slice(0, 3)
    .map(([word, members]) => `\n${word} won ${count(members.length)}`)
    .join("");
}

function knobChart(some) {
  const meanLoss = (effects, at) =>
    100 * (geometricMean(effects.map((effect) => 1 + effect[at] / 1000)) - 1);
  const bars = groupBy(
    some.flatMap((row) => row.effects),
    ([knob]) => knob,
  ).map(([knob, effects]) => ({
    name: head.knobs[knob][0] + (some.length > 1 ? ` (${count(effects.length)})` : ""),
    hint: head.knobs[knob][1] + commonest(some, knob),
    least: meanLoss(effects, 1),
    most: meanLoss(effects, 2),
  }));
  if (!bars.length) return remark("No knob was tried with two values.");
  return [
    rangeBars(
      "What each knob was worth",
      bars.sort((a, b) => b.least - a.least || b.most - a.most),
    ),
    legend(["ours", "the next best value"], ["faint", "the worst value"]),
    some.length > 1 && remark("In brackets: the problems in which the knob was varied."),
  ];
}

function failureTable() {
  const counts = view.rows.flatMap((row) =>
    Object.entries(row.failed).map(([outcome, number]) => ({ row, outcome, number })),
  );
  const kinds = groupBy(counts, ({ outcome }) => outcome).map(([outcome, members]) => {
    const { row } = members.reduce((a, b) => (b.number > a.number ? b : a));
    const [, reason] = row.failures.find(([listed]) => listed === outcome);
    return { outcome, members, row, reason, total: sum(members.map(({ number }) => number)) };
  });
  if (!kinds.length) return remark("No candidate failed.");
  return [
    remark("A candidate that fails is recorded, and never wins."),
    table(
      [
        { title: "outcome", cell: (kind) => kind.outcome },
        { title: "candidates", number: true, cell: (kind) => count(kind.total) },
        { title: "problems", number: true, cell: (kind) => count(kind.members.length) },
        { title: "most often in", cell: (kind) => link(kind.row) },
        { title: "for example", cell: (kind) => head.texts[kind.reason] },
      ],
      kinds.sort((a, b) => b.total - a.total),
    ),
  ];
}
