"""Draws the speed-up of each problem in the tables that suite.py prints, a row for each group.

python3 chart.py <docs/performance.md >docs/speed.svg
"""

import html
import math
import re
import sys

WIDTH, LEFT, RIGHT, TOP, ROW = 760, 150, 20, 36, 28
TICKS = (0.8, 1, 1.25, 1.5, 2, 3, 5, 8)
WIN, LOSS, RULE = "#1f6fb2", "#d1342b", "#ddd"
PROBLEM = re.compile(r"\| (\w+) \| \d+x[^|]+ \|[^|]+\|[^|]+\| ([\d.]+) \| ([\d.]+) \|")


def read_groups(lines):
    groups, suite = {}, ""
    for line in lines:
        if heading := re.match(r"#+ h100-(\w+)\.csv", line):
            suite = heading[1]
        elif row := PROBLEM.match(line):
            groups.setdefault(f"{suite}: {row[1]}", []).append((float(row[2]), float(row[3])))
    return groups


def position(speedup):
    share = math.log(speedup / TICKS[0]) / math.log(TICKS[-1] / TICKS[0])
    return round(LEFT + share * (WIDTH - LEFT - RIGHT), 1)


def text(x, y, anchor, words):
    return f'<text x="{x}" y="{y}" text-anchor="{anchor}">{html.escape(words)}</text>'


def dot(y, speedup, filled):
    colour = LOSS if speedup < 1 else WIN
    paint = f'stroke="{colour}" fill="{colour}" fill-opacity="{0.5 * filled}"'
    return f'<circle cx="{position(speedup)}" cy="{y}" r="3.5" {paint}/>'


def draw(groups):
    bottom = TOP + ROW * len(groups)
    size = f'width="{WIDTH}" height="{bottom + 26}"'
    yield f'<svg xmlns="http://www.w3.org/2000/svg" {size} font-family="sans-serif" font-size="13">'
    yield f'<rect {size} fill="white"/>'
    yield text(LEFT, 22, "start", "Speed over cuBLASLt's best on an H100: ● chained, ○ separated")
    for tick in TICKS:
        colour = "black" if tick == 1 else RULE
        yield f'<path d="M{position(tick)} {TOP}V{bottom}" stroke="{colour}"/>'
        yield text(position(tick), bottom + 17, "middle", f"{tick:g}")
    for i, (name, problems) in enumerate(groups.items()):
        y = TOP + ROW * i
        yield f'<path d="M{LEFT} {y}H{WIDTH - RIGHT}" stroke="{RULE}"/>'
        yield text(LEFT - 10, y + 19, "end", name)
        for chained, separated in problems:
            yield dot(y + 9, chained, filled=True) + dot(y + 19, separated, filled=False)
    yield "</svg>"


if __name__ == "__main__":
    print(*draw(read_groups(sys.stdin)), sep="\n")
