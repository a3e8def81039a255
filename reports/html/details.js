// The section about one problem.

// ---- A winner's layout. Its maps are linear over GF(2): see `tiletune layout --json`.

const MOST_CELLS = 32; // along a side; of more, the top left corner is drawn
const combine = (bases, index) =>
  bases.reduce((all, basis, bit) => all ^ (((index >> bit) & 1) * basis), 0);
const emptyCells = (rows, columns) =>
  Array.from({ length: Math.min(rows, MOST_CELLS) }, () =>
    Array(Math.min(columns, MOST_CELLS)).fill(undefined),
  );

function warpPicture(layout, block, axes) {
  const { teams, tile, team_tile: step } = layout;
  const name = tile?.warp_bases.length ? "Warpgroups" : "Warps";
  return html(
    "section",
    {},
    html("h3", {}, `${name} over the block`),
    remark(
      `The block is ${block[axes[0]]} × ${block[axes[1]]} sums; a cell is ${step.join(" × ")}.`,
    ),
    grid(name, teams, step, axes),
  );
}

function lanePicture({ tile, instruction }, axes) {
  const along = (bases, side) => bases.map((basis) => basis[side]);
  const step = [0, 1].map((side) => {
    let run = 1; // neighbours that always belong to one lane
    while (tile.reg_bases.some((basis) => basis[side] === run && !basis[1 - side])) run *= 2;
    return run;
  });
  const height = tile.shape[0] >> tile.warp_bases.length;
  const cells = emptyCells(
    Math.ceil(height / step[0]),
    Math.min(Math.ceil(tile.shape[1] / step[1]), 16),
  );
  for (let lane = 0; lane < 2 ** tile.lane_bases.length; lane++) {
    for (let element = 0; element < 2 ** tile.reg_bases.length; element++) {
      const [row, column] = [0, 1].map((side) =>
        Math.floor(
          (combine(along(tile.lane_bases, side), lane) ^
            combine(along(tile.reg_bases, side), element)) /
            step[side],
        ),
      );
      if (row < cells.length && column < cells[0].length) cells[row][column] ??= lane;
    }
  }
  const cut = cells[0].length * step[1] < tile.shape[1] || cells.length * step[0] < height;
  return html(
    "section",
    {},
    html("h3", {}, "Lanes over a warp's tile"),
    remark(
      `The tile is ${height} × ${tile.shape[1]}${cut ? ", of which this is the start" : ""}; ` +
        `a cell is ${step.join(" × ")}.`,
    ),
    grid("Lanes", cells, step, axes),
    instruction && html("code", {}, instruction),
  );
}

function swizzlePicture({ shared: [first], shared }, swapped) {
  const width = first.panel_columns,
    vec = Math.min(first.vec, width);
  const nameOf = ({ operand }) => ((operand === "a") !== swapped ? "A" : "B");
  const cells = emptyCells(
    Math.min(first.shape[0], Math.max(first.per_phase * first.max_phase, 8)),
    width / vec,
  );
  cells.forEach((places, row) => {
    for (let piece = 0; piece < width / vec; piece++) {
      const offset = combine(first.row_offsets, row) ^ combine(first.column_offsets, piece * vec);
      if ((offset % width) / vec < places.length) places[(offset % width) / vec] = piece;
    }
  });
  const conflicts = shared
    .filter((staging) => staging.conflict_ways)
    .map(
      (staging) =>
        ` Reading ${nameOf(staging)} has ${staging.conflict_ways > 1 ? `${staging.conflict_ways}-way` : "no"} bank conflicts.`,
    );
  return html(
    "section",
    {},
    html("h3", {}, `${nameOf(first)} in shared memory`),
    remark(`Where each row's pieces of ${vec} elements lie.`),
    grid("Swizzle", cells, [1, 1], ["row"]),
    remark(conflicts.join("")),
  );
}

function layoutPictures(row) {
  const layout = head.layouts[row.layout];
  if (!layout) return remark("This winner's layout cannot be drawn.");
  const knobs = Object.fromEntries(row.config.map((index) => head.texts[index].split("=")));
  const [m, n] = knobs.block.split(",").map(Number);
  const swapped = knobs.swap === "true",
    axes = swapped ? ["n", "m"] : ["m", "n"];
  return html(
    "div",
    { class: "trio" },
    warpPicture(layout, { m, n }, axes),
    layout.tile && lanePicture(layout, axes),
    swizzlePicture(layout, swapped),
  );
}

// ---- One problem

function timeSentence(row) {
  const time = (us, spread) => `${us.toFixed(2)} µs (spread ${(100 * spread).toFixed(1)}%)`;
  return [
    row.time_us &&
      `${head.device.simulated ? "Estimated" : "Ours"}: ${time(row.time_us, row.spread)}.`,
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
