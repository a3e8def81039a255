"""The HTML report: the data in it, and what a browser makes of that."""

import html
import json
import re
import shutil
import subprocess

import pytest

LAYOUT = "instr_shape=64,64,16 warps_per_cta=8,1 tiles_per_warp=1,1 block=64,128,64 swizzle=128"
HOSTILE = "</script><!--<script><img src=x onerror=\"document.title='hacked'\"> & 'é' \u2028"


def config(stages, split_k=1):
    return f"{LAYOUT} swap=1 cluster=1,1 group_m=1 stages={stages} split_k={split_k}"


TRIALS = [
    [config(2), 20.0],
    [config(5), "wrong", HOSTILE],
    [config(3), 12.0],
    [config(3, split_k=2), 15.0],
    [config(4), 10.0],
]


@pytest.fixture
def tuned(tiletune):
    name = {"name": HOSTILE}
    tiletune.seed("16x4096x4096", trials=TRIALS, winner=[config(4), 11.0, 22.0], **name)
    tiletune.seed("32x4096x4096", trials=TRIALS[:1], winner=[config(2), 20.0, 16.0], **name)
    tiletune.seed("64x4096x4096", trials=[[config(2), "timeout", "it hung"]], **name)
    group = HOSTILE.replace('"', '""')
    rows = [f'{m},4096,4096,"{group}"' for m in (16, 32, 64, 128)]
    (tiletune.folder / "all.csv").write_text("\n".join(["m,n,k,group", *rows]))
    return tiletune


def data(page, name):
    (text,) = re.findall(f'<script type="application/json" id="{name}">([^<]*)</script>', page)
    return json.loads(text)


def test_the_data_tells_the_story_of_each_search(tuned):
    page = tuned("report", "all.csv").stdout
    head, (first, second, failed, untuned) = data(page, "head"), data(page, "rows")
    assert (first["speedup"], second["vendor_is_faster"]) == (2, True)
    assert (failed["note"], untuned["note"]) == ("no winner", "not tuned")
    assert first["progress"] == [[1, 20], [3, 12], [5, 10]]
    effects = {head["knobs"][knob][0]: rest for knob, *rest in first["effects"]}
    assert effects == {"stages": [200, 1000], "split_k": [500, 500]}
    assert (first["failed"], failed["failed"]) == ({"wrong": 1}, {"timeout": 1})
    assert first["peak_tflops"] == pytest.approx(1.98e9 * 132 * 4096e-12, rel=1e-4)


@pytest.mark.parametrize(
    ("words", "groups", "lanes"),
    [
        ("family=wgmma " + LAYOUT + " swap=1", [[0], [1]], [[0, 1, 2, 3] * 4, [4, 5, 6, 7] * 4]),
        (
            "family=mma block=32,64,64 warps_per_cta=2,2 tiles_per_warp=1,2 swap=0",
            [[0, 0, 1, 1] * 2, [2, 2, 3, 3] * 2],
            [[0, 1, 2, 3], [4, 5, 6, 7]],
        ),
        (
            "--dtype f32 instr_shape=4,8,1 block=32,64,32 warps_per_cta=2,1 tiles_per_warp=4,8",
            [[0] * 8] * 4 + [[1] * 8] * 4,
            [list(range(8)), list(range(8, 16))],
        ),
    ],
)
def test_the_winners_layout(tiletune, words, groups, lanes):
    said = tiletune("emit", "64x256x256", "--target", "sm_90", "--as", "ir", *words.split()).stderr
    (whole,) = re.findall("config: (.*)", said)
    tiletune.seed("64x256x256", dtype="f32" if "f32" in words else "bf16", winner=[whole, 1.0])
    sketches = data(tiletune("report").stdout, "head")["sketches"]
    assert (sketches[0]["cells"], sketches[1]["cells"][:2]) == (groups, lanes)


def test_only_the_newest_versions_count(tuned):
    tuned.seed("16x4096x4096", run=2, driver="600", trials=[[config(3), 30.0], [config(2), 40.0]])
    (row,) = data(tuned("report", "16x4096x4096").stdout, "rows")
    assert (row["candidates"], row["progress"], row["stale"]) == (2, [[1, 30]], True)


def test_a_search_stores_its_order(tiletune):
    machine = tiletune.tool("tiletune_fake")
    found = []
    for most in 4, 8, 12:
        machine("tune", "16x4096x4096", "--max-candidates", most, "--jobs", 1)
        (row,) = data(tiletune("report").stdout, "rows")
        assert row["candidates"] == most
        assert [step for step in row["progress"] if step[0] <= most - 4] == found
        found = row["progress"]
    assert found[0][0] == 1


def test_nothing_to_report(tuned):
    assert "is not tuned" in tuned("report", "8x8x8", "-o", "page.html", status=1).stderr
    assert not (tuned.folder / "page.html").exists()


# Runs after the page's own script, and leaves what it sees in the title.
VISITOR = """<script>
const texts = (query) => [...document.querySelectorAll(query)].map((node) => node.textContent);
const seen = { title: document.title, figures: texts("#figures b"), group: texts("#vendor td")[0] };
seen.reason = texts("#details td")[1];
seen.charts = [...document.querySelectorAll("svg")].map((chart) => chart.ariaLabel);
seen.lanes = texts("[aria-label^=Lanes] .in-cell").slice(0, 18).map(Number);
seen.swizzle = texts("[aria-label^=B] .in-cell").slice(8, 16).map(Number);
seen.broken = document.querySelectorAll("img, [d*=NaN], [width=NaN], [x=NaN]").length;
byId("by-speedup").click();
seen.sorted = texts("#problems .link").map((name) => parseInt(name));
document.querySelectorAll("#problems .link")[2].click();
seen.opened = texts("#details h2, #details td").slice(0, 3);
seen.filtered = ["STAGES=2 409", "swizzle=12", "(é"].map((words) => {
  byId("search").value = words;
  byId("subset").dispatchEvent(new Event("change"));
  return texts("#problems .link");
});
document.title = JSON.stringify(seen);
</script>"""


def test_in_a_browser(tuned):
    browser = shutil.which("chromium")
    if not browser:
        pytest.skip("there is no chromium")
    path = tuned.folder / "page.html"
    tuned("report", "all.csv", "-o", path)
    path.write_text(path.read_text() + VISITOR)
    options = ["--headless", "--no-sandbox", "--host-resolver-rules=MAP * ~NOTFOUND", "--dump-dom"]
    command = [browser, *options, f"--user-data-dir={tuned.folder}/profile", path.as_uri()]
    dom = subprocess.run(command, capture_output=True, text=True, check=True, timeout=120).stdout
    seen = json.loads(html.unescape(re.findall("<title>(.*?)</title>", dom)[0]))

    assert (seen["title"], seen["reason"]) == (f"tiletune on {HOSTILE}", HOSTILE)
    assert seen["group"].strip() == HOSTILE.strip()
    assert seen["figures"] == ["2", "1.265×", "1", "51%", "2"]  # noqa: RUF001
    assert (len(seen["charts"]), seen["broken"]) == (9, 0)
    assert seen["lanes"] == [0, 1, 2, 3] * 4 + [4, 5]
    assert seen["swizzle"] == [1, 0, 3, 2, 5, 4, 7, 6]
    assert seen["sorted"] == [32, 16, 64, 128]
    assert seen["opened"] == ["64x4096x4096 bf16 nt", "timeout", "it hung"]
    assert seen["filtered"] == [["32x4096x4096 bf16 nt"], [], []]
