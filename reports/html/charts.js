// Elements, tables and SVG charts. Text only ever becomes a text node, never markup.
"use strict";

function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") node.addEventListener(name, value);
    else if (value !== false) node.setAttribute(name, value);
  }
  node.append(...children.flat(Infinity).filter((child) => child || child === 0));
  return node;
}

const html = (tag, attributes, ...children) =>
  fill(document.createElement(tag), attributes, children);
const svg = (tag, attributes, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
const canvas = (width, height, name, ...children) =>
  svg("svg", { viewBox: `0 0 ${width} ${height}`, role: "img", "aria-label": name }, children);

const remark = (text) => html("p", { class: "quiet" }, text);
const legend = (...entries) =>
  html(
    "div",
    { class: "legend" },
    entries.map(([kind, text]) => html("span", {}, html("b", { class: kind }, "● "), text)),
  );

// A column has a `title`, a function `cell` of the item, and `number` if it is aligned right.
function table(columns, items, attributesOf = () => ({})) {
  const cell = (tag, column, content) =>
    html(tag, { class: column.number ? "number" : false }, content);
  return html(
    "div",
    { class: "scroll" },
    html(
      "table",
      {},
      html(
        "tr",
        {},
        columns.map((column) => cell("th", column, column.title)),
      ),
      items.map((item) =>
        html(
          "tr",
          attributesOf(item),
          columns.map((column) => cell("td", column, column.cell(item))),
        ),
      ),
    ),
  );
}

// ---- Plots

const PLOT = { width: 560, height: 320, left: 56, right: 14, top: 10, bottom: 42 };

function evenTicks(low, high, least) {
  const unit = 10 ** Math.floor(Math.log10((high - low) / 6));
  const step = Math.max(least, unit * [1, 2, 5, 10].find((n) => (high - low) / (n * unit) <= 7));
  const ticks = [];
  for (let i = Math.ceil(low / step); i * step <= high; i++) ticks.push(i * step);
  return ticks;
}

function logTicks(low, high) {
  if (high / low < 4) return evenTicks(low, high, 0);
  const ticks = [];
  for (let power = Math.floor(Math.log10(low)); 10 ** power <= high; power++)
    ticks.push(...(high / low < 300 ? [1, 2, 5] : [1]).map((n) => n * 10 ** power));
  return ticks.filter((tick) => tick >= low && tick <= high);
}

// An axis has a `title` and `values` that it must hold; and may be `log`, `whole`, or have a `unit`.
function scale(axis, from, to) {
  const warp = axis.log ? Math.log : (value) => value;
  const unwarp = axis.log ? Math.exp : (value) => value;
  const least = warp(axis.values.reduce((a, b) => Math.min(a, b)));
  const most = warp(axis.values.reduce((a, b) => Math.max(a, b)));
  const margin = 0.04 * (most - least) || 0.1;
  const [low, high] = [least - margin, most + margin];
  const place = (value) => +(from + ((warp(value) - low) / (high - low)) * (to - from)).toFixed(1);
  place.ticks = axis.log
    ? logTicks(unwarp(low), unwarp(high))
    : evenTicks(low, high, axis.whole ? 1 : 0);
  place.text = (tick) => (+tick.toPrecision(6)).toLocaleString("en") + (axis.unit ?? "");
  return place;
}

// `draw` gets the two scales, and returns the marks.
function plot(across, up, draw) {
  const { width, height, left, right, top, bottom } = PLOT;
  const [x, y] = [scale(across, left, width - right), scale(up, height - bottom, top)];
  const middle = { "text-anchor": "middle" };
  return canvas(
    width,
    height,
    `${up.title} by ${across.title}`,
    x.ticks.map((tick) => [
      svg("path", { class: "grid", d: `M${x(tick)} ${top}V${height - bottom}` }),
      svg("text", { x: x(tick), y: height - bottom + 16, ...middle }, x.text(tick)),
    ]),
    y.ticks.map((tick) => [
      svg("path", { class: "grid", d: `M${left} ${y(tick)}H${width - right}` }),
      svg("text", { x: left - 6, y: y(tick) + 4, "text-anchor": "end" }, y.text(tick)),
    ]),
    svg("text", { x: (left + width) / 2, y: height - 6, ...middle }, across.title),
    svg(
      "text",
      { transform: `translate(12 ${(height - bottom) / 2}) rotate(-90)`, ...middle },
      up.title,
    ),
    draw(x, y),
  );
}

// A point starts with its x and y.
const line = (kind, points) =>
  svg("path", { class: `line ${kind}`, d: "M" + points.map(([x, y]) => `${x} ${y}`).join("L") });

const stairs = (kind, points) =>
  line(
    kind,
    points.flatMap(([x, y], i) =>
      i
        ? [
            [x, points[i - 1][1]],
            [x, y],
          ]
        : [[x, y]],
    ),
  );

// All are one element, with one dot for those on the same pixel, so that any number is quick.
function dots(kind, points, total = points.length) {
  const d = [...new Set(points.map(([x, y]) => `M${Math.round(x)} ${Math.round(y)}h0`))].join("");
  return svg("path", { class: `dots ${kind}`, d, style: `stroke-width: ${total > 300 ? 3 : 7}` });
}

// Covers a plot. Each point has an item after its x and y, which can be pointed at and clicked.
function pointer(points, describe, choose) {
  const tip = document.getElementById("tip");
  function nearest(event) {
    const at = new DOMPoint(event.clientX, event.clientY).matrixTransform(
      event.target.getScreenCTM().inverse(),
    );
    let found = null,
      reach = 20;
    for (const [x, y, item] of points) {
      const distance = Math.hypot(x - at.x, y - at.y);
      if (distance < reach) [found, reach] = [item, distance];
    }
    return found;
  }
  function mousemove(event) {
    const item = nearest(event);
    tip.hidden = !item;
    event.target.style.cursor = item ? "pointer" : "";
    if (!item) return;
    tip.textContent = describe(item);
    tip.style.left = `${Math.min(event.clientX + 14, innerWidth - tip.offsetWidth - 20)}px`;
    tip.style.top = `${event.clientY + 14}px`;
  }
  function click(event) {
    const item = nearest(event);
    if (item) choose(item);
  }
  const mouseleave = () => (tip.hidden = true);
  return svg("rect", {
    width: PLOT.width,
    height: PLOT.height,
    fill: "transparent",
    mousemove,
    mouseleave,
    click,
  });
}

// Each has a `name`, a `hint`, and percentages `least` and `most`.
function rangeBars(name, bars) {
  const [left, room, step] = [170, 270, 20];
  const longest = Math.max(...bars.map((bar) => bar.most), 1);
  const length = (percent) => (room * percent) / longest;
  const box = (kind, percent) =>
    svg("rect", { class: `bar ${kind}`, x: left, y: 3, width: length(percent), height: step - 6 });
  return canvas(
    PLOT.width,
    step * bars.length,
    name,
    bars.map((bar, i) =>
      svg(
        "g",
        { transform: `translate(0 ${i * step})` },
        svg("title", {}, bar.hint),
        svg("text", { x: left - 8, y: 14, "text-anchor": "end" }, bar.name),
        box("faint", bar.most),
        box("ours", bar.least),
        svg(
          "text",
          { x: left + length(bar.most) + 6, y: 14 },
          [...new Set([bar.least, bar.most].map((end) => `${end.toFixed(1)}%`))].join(" to "),
        ),
      ),
    ),
  );
}

// Coloured numbers: see sketch.h.
function grid({ title: name, cells, step, corner }) {
  const [rows, columns] = [cells.length, cells[0].length];
  const [left, top, side] = [40, 20, 320];
  const width = Math.min(side / columns, 64),
    height = Math.min(side / rows, 32);
  const font = Math.min(12, 0.62 * width, 0.85 * height);
  const every = (size, room) => 2 ** Math.max(0, Math.ceil(Math.log2(room / size)));
  return canvas(
    left + side,
    top + rows * height + 2,
    name,
    svg("text", { x: 0, y: 13 }, corner),
    cells[0].map(
      (_, column) =>
        column % every(width, 28) === 0 &&
        svg("text", { x: left + column * width + 1, y: 13 }, String(column * step[1])),
    ),
    cells.map((numbers, row) => [
      row % every(height, 15) === 0 &&
        svg(
          "text",
          { x: left - 5, y: top + row * height + 11, "text-anchor": "end" },
          String(row * step[0]),
        ),
      numbers.map((number, column) => {
        const [x, y] = [left + column * width, top + row * height];
        const fill = `hsl(${(210 + number * 137.5) % 360} 65% 80%)`;
        return [
          svg(
            "rect",
            { class: "cell", x, y, width, height, fill },
            svg("title", {}, String(number)),
          ),
          font >= 6 &&
            svg(
              "text",
              {
                class: "in-cell",
                x: x + width / 2,
                y: y + height / 2,
                style: `font-size: ${font}px`,
              },
              String(number),
            ),
        ];
      }),
    ]),
  );
}
