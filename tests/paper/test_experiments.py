# SPDX-License-Identifier: GPL-3.0-or-later
"""`agon evaluate` on the orbit benchmark and on files of the public set's form, made small."""

import re
import shutil
from dataclasses import replace

import numpy as np
import pytest
from scipy.io import savemat
from scipy.signal import welch
from scipy.stats import mannwhitneyu

from agon_cli.main import main
from agon_lab.orbit import draw_snapshots, load_scenario, simulate_steps, split_steps
from agon_lab.paper import orbit_data, public_data, shipped_rivals, study
from agon_lab.paper.metrics import auc_and_variance
from agon_lab.paper.report import TITLES
from agon_lab.paper.study_recipes import STUDY_RECIPES

NARROW = {"width": 16, "blocks": 1, "feed_forward_width": 32, "head_hidden_width": 16}
SHORT = {"duration_h": 4, "step_s": 120}


@pytest.fixture(autouse=True)
def small_networks_and_short_skies(monkeypatch):
    for data in (orbit_data.OrbitData, public_data.PublicData):
        monkeypatch.setattr(data, "config", replace(data.config, **NARROW))
    scenarios = {name: changes | SHORT for name, changes in orbit_data.SCENARIOS.items()}
    monkeypatch.setattr(orbit_data, "SCENARIOS", scenarios)


def evaluate(benchmark, folder, *options):
    arguments = ["--benchmark", benchmark, "--output", folder, "--seeds", 1, *options]
    return main(["evaluate", *map(str, arguments)])


def auc_of(text, method):
    return float(re.search(rf"\| {method} \|.*?([\d.]+) ±", text)[1])


def test_auc_and_its_variance():
    rng = np.random.default_rng(1)
    label = np.arange(120) < 40
    outcomes = [
        {"score": (rng.normal(size=120) + label).round(), "label": label} for _ in range(400)
    ]
    areas, variances = np.array([auc_and_variance(each) for each in outcomes]).T
    score = outcomes[0]["score"]
    assert areas[0] == pytest.approx(mannwhitneyu(score[label], score[~label]).statistic / 3200)
    assert variances.mean() == pytest.approx(areas.var(), rel=0.2)


def test_every_orbit_experiment_runs_and_an_interrupted_run_resumes(tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(shipped_rivals, "INTEGRATED_SNAPSHOTS", 4)

    def interrupt(line):
        if "scoring VAE" in line:
            raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(study, "print_to_stderr", interrupt)
        assert evaluate("orbit", tmp_path, "--recipe", "toy") == 130
    capsys.readouterr()
    assert evaluate("orbit", tmp_path, "--recipe", "toy") == 0
    progress, text = capsys.readouterr().err, (tmp_path / "results.md").read_text()
    assert "seed 1: scoring Agon on test" not in progress and "VAE resumes" in progress
    assert all(f"## {title}" in text for title in TITLES.values()) and "nan" not in text
    assert re.search(r"\| TrID \| 6 \|.*0\.7253", text)
    for name in re.findall(r"\]\((.+\.png)\)", text):
        assert (tmp_path / name).read_bytes().startswith(b"\x89PNG")

    assert evaluate("orbit", tmp_path, "--recipe", "toy", "--only", "ablations") == 0
    assert "scoring" not in capsys.readouterr().err
    assert evaluate("orbit", tmp_path, "--recipe", "small") == 1
    assert "another recipe" in capsys.readouterr().err


def test_the_sweeps_and_the_modulation_shift_hold_what_they_say(tmp_path):
    skies = orbit_data.Skies([], tmp_path)
    data, steps = orbit_data.OrbitData(skies, 1, 0.01, False), skies[orbit_data.MAIN]
    trained = {step for name in ("training", "fine_tuning") for step in data.case(name).rows.step}
    by_inr, by_angle = data.case(orbit_data.BY_INR), data.case(orbit_data.BY_ANGLE)
    assert not trained & {*by_inr.rows.step, *by_angle.rows.step}
    for row, step in enumerate(by_inr.rows.step):
        links_db = by_inr.tables[by_inr.group[row]].link_inr_db[step]
        level_db = orbit_data.INR_LEVELS_DB[by_inr.group[row]]
        assert 10 * np.log10(np.sum(10 ** (links_db / 10))) == pytest.approx(level_db)
    edges, angles = np.array(orbit_data.ANGLE_EDGES_DEG), steps.off_axis_deg[by_angle.rows.step]
    assert ((edges[by_angle.group] <= angles) & (angles < edges[by_angle.group + 1])).all()

    shifted = orbit_data.OrbitData(skies, 1, 0.01, True)
    assert set(shifted.part("test").examples.modulation) == {4, 5}
    assert set(shifted.part("fine_tuning").examples.modulation) <= {0, 1, 2, 3}


def test_integrating_64_snapshots_reaches_the_limit(tmp_path):
    data = orbit_data.OrbitData(orbit_data.Skies([], tmp_path), 1, 0.012, False)
    rivals = shipped_rivals.ShippedRivals(data, STUDY_RECIPES["toy"], tmp_path).by_name()
    assert auc_and_variance(rivals["`field`, 64 integrated"]("test"))[0] > 0.93


@pytest.fixture(scope="module")
def public_folder(tmp_path_factory):
    """From the NGSO-to-GSO scenario, with what is over the limit raised until rows show it."""
    steps = simulate_steps(load_scenario("ngso-gso", **SHORT))
    raised_db = np.where(steps.label, 18 - steps.inr_db, 0)
    steps = replace(
        steps, inr_db=steps.inr_db + raised_db, link_inr_db=steps.link_inr_db + raised_db[:, None]
    )
    parts, folder = split_steps(steps, scale=0.1), tmp_path_factory.mktemp("public")
    files = {
        "TrainingData": parts["training"][:100],
        "ValidationData": parts["validation"][:50],
        "TestData": parts["test"],
    }
    for name, part in files.items():
        samples = np.array(
            [draw_snapshots(steps, *row)[0] for row in zip(part.step, part.seed, strict=True)]
        )
        spectra = 10 * np.log10(welch(samples, nperseg=800, return_onesided=False)[1])
        for prefix, rows in (
            ("1_Signal_Datasets/Signal", np.abs(samples[:, :800])),
            ("2_Spectrm_Datasets/Spectrum", spectra),
        ):
            (folder / prefix).parent.mkdir(exist_ok=True)
            savemat(folder / f"{prefix}_{name}.mat", {name: rows})
            savemat(folder / f"{prefix}_TestLabels.mat", {"Labels": 1.0 * parts["test"].label})
    return folder


def test_the_single_channel_variant_learns_from_public_files(public_folder, tmp_path, monkeypatch):
    small = STUDY_RECIPES["small"]
    schedule = replace(small.schedule, finetune_learning_rate=3e-3)
    monkeypatch.setitem(
        STUDY_RECIPES,
        "small",
        replace(small, scale=1, schedule=schedule, swept_weights=(0.5,), label_shares=(1,)),
    )
    assert evaluate("public", tmp_path, public_folder) == 0
    text = (tmp_path / "results.md").read_text()
    assert min(auc_of(text, method) for method in ("Agon", "energy detector", "CNN-AE")) > 0.9
    assert "| Agon | 142 |" in text and "0.9327" in text  # 58 of the 200 rows were for fine-tuning


def test_fine_tuning_takes_the_papers_802_rows_out_of_the_test():
    labels = np.arange(4470) % 2 == 0
    rows = public_data.split_test_rows(labels, seed=1, scale=1)
    assert np.bincount(labels[rows["fine_tuning"]]).tolist() == [401, 401]
    assert sorted([*rows["fine_tuning"], *rows["test"]]) == list(range(4470))


def test_renamed_and_transposed_files_read_the_same(public_folder, tmp_path):
    expected = public_data.PublicFiles.read(public_folder)
    shutil.copytree(public_folder, tmp_path / "unpacked")
    (tmp_path / "unpacked/2_Spectrm_Datasets").rename(tmp_path / "2_Spectrum_Datasets")
    signals = tmp_path / "unpacked/1_Signal_Datasets"
    (signals / "Signal_TestData.mat").unlink()
    savemat(signals / "signal_testdata.MAT", {"x": expected.rows["test"][:, 0].T}, appendmat=False)
    savemat(signals / "Signal_TestLabels.mat", {"y": expected.labels[:, None]})
    assert public_data.PublicFiles.read(tmp_path).checksum() == expected.checksum()


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("TestData", None, "holds no Signal_TestData.mat"),
        ("TestData", b"", "cannot be read as a MAT file"),
        ("TestData", b"MATLAB 7.3 MAT-file".ljust(124) + b"\x00\x02IM", "version 7.3"),
        ("TestData", {"a": np.ones((200, 800)), "b": 1}, "2 variables"),
        ("TestData", {"a": np.ones((200, 799))}, "rows of 799 values"),
        ("TestData", {"a": np.ones((199, 800))}, "199 rows"),
        ("TestData", {"a": np.full((200, 800), np.nan)}, "NaN"),
        ("TestData", {"a": "text"}, "real numbers"),
        ("TestLabels", {"a": np.ones(7)}, "200 test rows"),
        ("TestLabels", {"a": np.full(200, 2)}, "other than 0 and 1"),
        ("TestLabels", {"a": np.ones(200)}, "disagree"),
    ],
)
def test_bad_public_files_get_one_line(public_folder, tmp_path, capsys, name, content, cause):
    path = shutil.copytree(public_folder, tmp_path / "set") / f"1_Signal_Datasets/Signal_{name}.mat"
    path.unlink()
    if isinstance(content, bytes):
        path.write_bytes(content)
    elif content:
        savemat(path, content)
    assert evaluate("public", tmp_path / "out", "--data", tmp_path / "set") == 1
    error = capsys.readouterr().err
    assert error.count("\n") == 1 and cause in error and not (tmp_path / "out").exists()


def test_a_folder_with_other_files_is_left_alone(public_folder, tmp_path, capsys):
    (tmp_path / "results.md").write_text("mine")
    assert evaluate("public", tmp_path, public_folder) == 1
    assert "not empty" in capsys.readouterr().err
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]
