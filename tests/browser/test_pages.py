"""Uses the pages as a reader would. Set NNEMU_SCREENSHOTS to a folder to keep a picture of each test's page."""

import json
import re
from pathlib import Path

import pytest
from conftest import PROGRAM

FIELD = Path(__file__).resolve().parents[2] / "scenarios/field"
PHONE_WIDTH = 390
BOTH_WIDTHS = pytest.mark.parametrize("width", [PHONE_WIDTH, 1200])
DURATION = r"[\d.]+ [num]?s"


@pytest.fixture
def scenario(tmp_path):
    """Writes a scenario whose model takes an ADD of 1 ms on a device, and then a MUL of 2 ms on the CPU."""

    def write(device="npu", device_keys=None, **keys):
        latency = {"prepare": "10ms", "dispatch": "100us", "operations": {"ADD": "1ms"}}
        power = {"active": "4 W", "idle": "0 W"}
        operations = [
            {"op": "ADD", "inputs": ["x", "x", 0], "outputs": "y"},
            {"op": "MUL", "inputs": ["y", "y", 0], "outputs": "z"},
        ]
        model = {"inputs": {"x": {"type": "float32", "shape": [4]}}, "operations": operations, "outputs": "z"}
        own = {"name": device, "supports": {"operations": ["ADD"]}, "latency": latency, "power": power}
        document = {
            "devices": [own | (device_keys or {})],
            "cpu": {"latency": {"operations": {"ADD": "5ms", "MUL": "2ms"}}, "power": power},
            "models": {"m": model},
            "workload": [{"name": "app", "count": 4}],
        }
        (tmp_path / "s.yaml").write_text(json.dumps(document | keys))
        return tmp_path / "s.yaml"

    return write


@pytest.fixture
def pipeline(scenario):
    """A camera that heats the phone until it throttles and drops frames."""
    stages = [{"name": "resize", "cpu": "4ms"}, {"name": "detect", "model": "m", "repeat": 3}]
    camera = {"name": "camera", "every": "60fps", "duration": "12s", "stages": stages, "expect": {"fps": ">= 59"}}
    throttle = [{"above": "40 C", "slowdown": 2, "power": 0.7}]
    thermal = {"resistance": "8 C/W", "time_constant": "4s", "throttle": throttle}
    return scenario(workload=[camera], thermal=thermal)


@pytest.mark.parametrize("command", ["run", "explain", "compare", "exec"])
def test_names_stay_text(page, scenario, command):
    stream = "<img src=x onerror=alert(1)>"
    fault = {"name": "<b>glitch", "device": "<script>", "nth": 2, "fail": "GENERAL_FAILURE"}
    file = scenario("<script>", faults=[fault], workload=[{"name": stream, "count": 4, "deadline": "4ms"}])
    rest = {"compare": ["--vary", "seed=1,2"], "exec": ["--", PROGRAM.with_name("doubler"), "compute", "chain"]}
    page.open(command, file, *rest.get(command, []))
    assert "<script>" in page.text()
    assert page.count_of(".track span") > 0
    assert page.count_of(".graph .box") == {"run": 2, "explain": 2, "compare": 0, "exec": 1}[command]


@BOTH_WIDTHS
@pytest.mark.parametrize("command", ["run", "explain", "compare"])
def test_a_pipeline_loses_no_figure_off_the_edge(page, pipeline, command, width):
    page.open(command, pipeline, *(["--vary", "cpu.slots=1,2"] if command == "compare" else []), width=width)
    hidden_without_a_sign = """[...document.querySelectorAll('.scroller')].filter(table =>
        table.scrollWidth > table.clientWidth + 1 && (innerWidth < 600 || table.previousSibling.hidden)).length"""
    assert page.browser.evaluate(hidden_without_a_sign) == 0
    assert (page.count_of(".stacked") > 0) == (width == PHONE_WIDTH)


def test_a_pipeline_is_compared_and_explained_by_stage(page, pipeline):
    page.open("compare", pipeline, "--vary", "cpu.slots=1,2")
    assert re.search(r"Plans.*\n2\s+detect\s+npu \(ADD\)", page.text(), re.DOTALL)
    assert page.text().count("(projected)") == 1
    page.open("compare", pipeline, "--vary", "workload.camera.delegates=[],[nnapi]")
    assert re.search(r"Plans.*\n\[\]\s+detect\s+cpu \(", page.text(), re.DOTALL)
    page.open("explain", pipeline)
    assert "Only the CPU" in page.text()
    assert "The fastest partitioner" not in page.text()


def test_a_wide_table_says_that_it_scrolls_and_takes_the_focus(page, scenario):
    page.open("run", scenario(workload=[{"name": "long" * 40}]), width=900)
    assert "Scroll sideways" in page.text()
    page.tab_to(".scroller")


def test_latency_frame_rate_and_temperature_zoom_together(page, pipeline):
    page.open("run", pipeline)
    assert {"latency", "frame rate", "temperature", "throttles at 40.0 °C"} <= {text for text, _, _ in page.drawn()}

    def values_at_both_edges(row):
        ((x, y),) = page.positions_of(row)
        found = []
        for edge in [300, 1100]:
            page.browser.mouse("mouseMoved", edge, y + 8)
            found.append(re.search(r"(?:at|from)\n([\d.]+) s", page.text("#tooltip"))[1])
        return [float(time) for time in found]

    assert all(last - first > 7 for first, last in map(values_at_both_edges, ["frame rate", "temperature"]))
    page.tab_to(".timeline")
    page.browser.press("+", "+")
    assert all(4 <= first and last <= 8 for first, last in map(values_at_both_edges, ["frame rate", "temperature"]))


def test_heat_is_one_curve_on_a_short_run(page, scenario):
    heat = {"time_constant": "20ms", "throttle": [{"above": 0.5, "slowdown": 2}]}
    page.open("run", scenario(device_keys={"heat": heat}, workload=[{"name": "app", "count": 20}]))
    ((_, y),) = page.positions_of("heat")
    covered = """{
        const canvas = document.querySelector('.timeline');
        const {data} = canvas.getContext('2d').getImageData(500, %d - canvas.getBoundingClientRect().top, 500, 1);
        data.filter((red, at) => at %% 4 === 0 && red > data[at + 2] + 10).length;
    }"""
    assert page.browser.evaluate(covered % (y + 27)) == 500  # noqa: UP031
    assert page.positions_of("throttles at 50%")


def test_a_zoomed_step_shows_its_duration(page, scenario):
    page.open("run", scenario(), at="#10-14")
    assert page.positions_of("ADD 1.00 ms")
    assert page.positions_of("MUL 2.00 ms")


def test_the_pointer_shows_details(page, scenario):
    page.open("run", scenario(), at="#10-14")
    page.browser.mouse("mouseMoved", *page.positions_of("ADD 1.00 ms")[0])
    assert "ADD on npu" in page.text("#tooltip")


def test_a_tap_lists_the_steps_of_an_execution(page, scenario):
    page.open("run", scenario(), width=PHONE_WIDTH, at="#10-14")
    page.browser.touch([page.positions_of(".*2.00 ms")[0]])
    assert re.search("execution 1 .*ADD.*npu.*1.00 ms.*MUL.*nnapi-reference.*2.00 ms", page.selection())


def test_the_keyboard_lists_the_steps_of_an_execution(page, scenario):
    page.open("run", scenario())
    page.tab_to(".timeline")
    page.browser.press("n", "n", "n")
    assert re.search("execution 2 .*ADD npu.*1.00 ms.*MUL nnapi-reference.*2.00 ms", page.selection())
    page.browser.press("Enter")
    assert page.positions_of("MUL 2.00 ms")
    page.browser.press("ArrowDown", "ArrowDown")
    assert "ADD on npu" in page.selection()
    page.browser.press("Escape")
    assert page.selection() == ""


def test_a_frame_lists_the_runs_of_its_stages(page, pipeline):
    page.open("run", pipeline, at="#0-40")
    page.browser.mouse("mousePressed", *page.positions_of(f"frame 1 {DURATION}")[0], button="left", clickCount=1)
    page.browser.mouse("mouseReleased", *page.positions_of(f"frame 1 {DURATION}")[0], button="left", clickCount=1)
    assert (page.selection().count("resize"), page.selection().count("detect ADD")) == (1, 3)


def test_fingers_pan_and_pinch(page, scenario):
    page.open("run", scenario(), width=PHONE_WIDTH)
    whole = page.drawn()
    ((_, y),) = page.positions_of("app")
    page.browser.touch(*([(220 - spread, y), (220 + spread, y)] for spread in [20, 40, 60, 80]))
    zoomed = page.drawn()
    page.browser.touch(*([(x, y)] for x in [300, 260, 220, 180]))
    assert whole != zoomed != page.drawn()
    assert page.selection() == ""


@pytest.mark.parametrize("chart, expected", [(".graph", "ADD"), ("details canvas", "4 executions")])
def test_other_charts_work_with_keys_and_fingers(page, scenario, chart, expected):
    page.open("run", scenario(), width=PHONE_WIDTH)
    page.tab_to(chart)
    page.browser.press("ArrowRight")
    assert expected in page.selection()
    page.browser.press("Escape")
    assert page.selection() == ""
    x, y, width, height = page.browser.evaluate(f"""{{
        const node = document.querySelector('{chart} .box') ?? document.querySelector('{chart}');
        node.scrollIntoView({{block: 'center'}});
        const {{x, y, width, height}} = node.getBoundingClientRect();
        [x, y, width, height];
    }}""")
    page.browser.touch([(x + width / 2, y + height / 2)])
    assert expected in page.selection()


@BOTH_WIDTHS
def test_a_hang_is_drawn_as_a_hang(page, width):
    page.open("run", FIELD / "13-hang.yaml", width=width)
    for row, expected in [("frozen", "execution 50 .* stuck .*hung on unguarded"), ("unguar.*", "unguarded: hung")]:
        ((_, y),) = page.positions_of(row)
        x = width * 0.7
        if width == PHONE_WIDTH:
            page.browser.touch([(x, y)])
        else:
            page.browser.mouse("mousePressed", x, y, button="left", clickCount=1)
            page.browser.mouse("mouseReleased", x, y, button="left", clickCount=1)
        assert re.search(expected, page.selection())
    figure = "document.querySelector('section > div td.number[data-heading=%s]').textContent"
    assert page.browser.evaluate(figure % "hung") == "100 ms"
    assert page.browser.evaluate(figure % "compute").endswith(" us")


def test_next_trouble_skips_healthy_compilations(page):
    page.open("run", FIELD / "14-leak.yaml")
    page.tab_to("button", "Next trouble")
    for _ in range(3):
        page.browser.press("Enter")
        assert "problem failed" in page.selection()


def test_a_death_differs_from_a_restart_and_the_outage_is_shaded(page):
    page.open("run", FIELD / "12-driver-dies.yaml")
    ((start, _),) = page.positions_of("down 500 ms")
    ((restart, y),) = page.positions_of("●")
    assert [x for x, row in page.positions_of("✕") if row == y] == [pytest.approx(start, abs=20)]
    assert restart > start + 50


def test_executions_outside_the_sample_do_not_look_idle(page, scenario):
    page.open("run", scenario(workload=[{"name": "app", "count": 40000}]), at="#60000-60300")
    x, y = page.positions_of("not drawn")[0]
    page.browser.mouse("mouseMoved", x, y)
    assert re.search(r"left out of the sample\s+executions\s+\d+ to \d+", page.text("#tooltip"))


def test_compare_names_the_expectation_that_failed(page, scenario):
    file = scenario(workload=[{"name": "app", "expect": {"p99": "< 4ms"}}])
    page.open("compare", file, "--vary", "cpu.latency.operations.MUL=2ms,4ms")
    assert re.search(r"Failed expectations.*\n4ms\s+app\s+p99 < 4.00 ms\s+was 5.10 ms", page.text(), re.DOTALL)
