"""The benchmark itself, on a few seconds of the demo. No figure of speed is judged here."""

import json
import shutil
from pkgutil import resolve_name

import pytest
from typer.testing import CliRunner

from bench.accuracy import ablation
from bench.corpus_parts import app
from bench.microphones import rules
from bench.report import Report
from talkstick.errors import FileError, ModelError


@pytest.fixture
def bench(demo_path, tmp_path, monkeypatch):
    """Runs one part on a user's folder, and gives its JSON."""
    folder = tmp_path / "my set"
    shutil.copytree(demo_path.parent, folder)
    (tmp_path / "models").mkdir()
    (tmp_path / "config.toml").touch()
    monkeypatch.setenv("TALKSTICK_CONFIG", str(tmp_path / "config.toml"))

    def run(part, *options):
        places = ["--corpus", folder, "--models", tmp_path / "models", "--out", tmp_path / "out"]
        result = CliRunner().invoke(app, [part, *map(str, [*places, *options])], catch_exceptions=False)
        assert result.exit_code == 0, result.output
        return json.loads((tmp_path / "out" / f"{part}.json").read_text())

    return run


def test_accuracy_puts_the_three_methods_side_by_side_within_the_uem(bench, tmp_path):
    (tmp_path / "my set" / "conversation.uem").write_text("conversation 1 0 15\n")
    results = bench("accuracy", "--seconds", 20)["results"]
    assert [(each["set"], each["system"]) for each in results] == [
        ("my set", system) for system in ("kwon", "tno", "built-in")
    ]
    assert results[-1]["files"][0]["score"]["strict"]["1 s"]["total"] == pytest.approx(6.599 + 6.675)
    assert "| Set | kwon | tno | built-in |" in (tmp_path / "out" / "accuracy.md").read_text()
    pictures = {path.name for path in (tmp_path / "out").rglob("*.png")}
    assert pictures == {"conversation.png", "der-by-delay.png", "time-to-label.png"}


def test_the_stages_of_delivery_add_up(bench):
    (result,) = bench("delivery", "--seconds", 5, "--no-plots")["results"]
    totals = result["milliseconds"].pop("total")
    assert totals
    assert min(map(min, result["milliseconds"].values())) >= 0
    assert [sum(stages) for stages in zip(*result["milliseconds"].values(), strict=True)] == pytest.approx(
        totals
    )


def test_what_is_missing_is_named(bench, tmp_path):
    with pytest.raises(ModelError, match=r"'voice' needs voice\.onnx"):
        bench("accuracy", "--configuration", "voice")
    with pytest.raises(FileError, match="there is no such folder"):
        bench("accuracy", "--corpus", tmp_path / "nowhere")
    with pytest.raises(FileError, match="simulate needs a --corpus with voices/"):
        bench("simulate")


def test_a_file_name_stays_text_and_json_stays_valid(tmp_path):
    report = Report("part", tmp_path)
    report.data["values"] = [float("nan"), float("inf"), 1.5]
    report.table("Title", ["File"], [["[bold]a|b<img>\n"]])
    assert r"| \[bold]a\|b\<img>? |" in (tmp_path / "part.md").read_text()
    assert json.loads((tmp_path / "part.json").read_text())["values"] == [None, "inf", 1.5]


def test_the_ablation_starts_from_the_figure_of_accuracy_and_a_rule_moves_it(bench):
    """The rule comes second, and so hears features that are replayed."""
    options = "--seconds", 20, "--starts", 1, "--method", "default"
    (plain,) = bench("accuracy", *options, "--no-plots")["results"]
    results = bench("ablation", *options, "--rule", "short pauses", "--rule", "provisional")["results"]
    whole, idle, without = (each["at_1_s"] for each in results.values())
    assert whole == idle == pytest.approx(plain["files"][0]["score"]["strict"]["1 s"])
    assert without["missed"] > whole["missed"]


@pytest.mark.parametrize(
    "settings", list(filter(None, (ablation.RULES | rules.PLACE_RULES | rules.ECHO_RULES).values()))
)
def test_each_rule_of_the_ablations_names_something_in_the_engine_and_changes_it(settings):
    before = {path: resolve_name(f"talkstick.engine.{path}") for path in settings}
    with ablation.switched(settings):
        assert all(resolve_name(f"talkstick.engine.{path}") != value for path, value in before.items())


def test_the_known_number_of_speakers_is_compared_with_none(bench):
    result = bench("speakers", "--seconds", 20, "--starts", 1)["results"]["my set/built-in/all"]
    assert (result["runs"], result["exact"]) == (1, 1)
    assert 0 < result["wrong_with"] < result["speech"]
