"""Each workload, with its targets."""

import subprocess
import sys
from datetime import date
from pathlib import Path

from agent.demo import STUDIES
from benchmarks.speed.bench import AS_OF, TRIALSIEVE, Bench
from benchmarks.speed.workloads import write_charts, write_fresh_notes, write_studies
from model.screening import Outcome

PAPER_PATIENTS, PAPER_STUDIES = 83_371, 590
EVERY_16TH = slice(None, None, 16)
MOST_GIGABYTES = 3


def synthea(bench: Bench) -> None:
    """The Synthea patients × every 16th study: the baseline, a first screen, the same again, and one more study."""
    source, home = bench.shared / "data/fhir/synthea", bench.empty_home()
    studies = write_studies(bench.folder / "studies.jsonl", bench.registry, EVERY_16TH)
    first = bench.screen("First screen", source, studies, home=home)
    again = bench.screen("Again", source, studies, home=home)
    if again.output.read_bytes() != first.output.read_bytes():
        sys.exit("The second screen's results differ from the first's.")
    others = (write_studies(bench.folder / f"{n}.jsonl", bench.registry, slice(n, n + 1)) for n in range(1, 6))
    more = sorted(bench.screen("One more study", source, other, home=home).seconds for other in others)
    flags = ["--source", source, "--study", studies, "--output", bench.folder / "baseline.jsonl"]
    baseline = bench.time("Baseline", sys.executable, "-m", "benchmarks.baseline", *flags)
    bench.expect("First screen, times as fast as the baseline", baseline.seconds / first.seconds, least=10)
    bench.expect("Again, times as fast as the baseline", baseline.seconds / again.seconds, least=30)
    bench.expect("One more study, median % of the first screen", 100 * more[2] / first.seconds, most=5)


def encoding(bench: Bench) -> None:
    """Note text with no repeats, against sentence-transformers in fp32."""
    bench.delegate("benchmarks.encoding", "--text", bench.shared / "data/text/assertions.jsonl")


def notes(bench: Bench) -> None:
    """A whole screen of note text with no repeats, against encoding its phrases and nothing else."""
    reports, home = bench.shared / "data/text/assertions.jsonl", bench.empty_home()
    charts, phrases = write_fresh_notes(bench.folder / "notes.ndjson", reports, 200)
    count = len(phrases.read_text(encoding="utf-8").split("\n"))
    bare = bench.time(f"Encoding {count:,} phrases", sys.executable, "-m", "benchmarks.speed.bare_encoding", phrases)
    whole = bench.screen("Screening their 200 charts for three studies", charts, STUDIES, home=home)
    _print_sizes(charts, home, whole.output)
    bench.expect("Whole screen, times the bare encoding", whole.seconds / bare.seconds, most=1.5)


def scaling(bench: Bench) -> None:
    """Ten times the patients, the studies and the length of a chart, on invented charts with notes."""

    def screen(patients: int, studies: int, length: int) -> tuple[float, float]:
        charts = write_charts(bench.folder / "charts.ndjson", patients, notes=True, length=length)
        chosen = write_studies(bench.folder / "studies.jsonl", bench.registry, slice(studies))
        timing = bench.screen(f"{patients:,} charts of length {length} × {studies} studies", charts, chosen)
        return timing.seconds, timing.gigabytes

    base, _ = screen(200, 30, 1)
    for name, size in {"patients": (2000, 30, 1), "studies": (200, 300, 1), "length": (200, 30, 10)}.items():
        seconds, gigabytes = screen(*size)
        bench.expect(f"Ten times the {name}, times the time", seconds / base, most=11)
        bench.expect(f"Ten times the {name}, GB", gigabytes, most=MOST_GIGABYTES)


def rescreens(bench: Bench) -> None:
    """A standing run again, and one more study, against the first run."""
    bench.delegate("benchmarks.standing", "rescreens", "--studies", bench.registry, "--every", 16, "--notes")


def workers(bench: Bench) -> None:
    """Two one-thread Celery workers against one. It starts a PostgreSQL and a RabbitMQ."""
    bench.delegate("benchmarks.standing", "workers", "--studies", bench.registry, "--every", 16, "--notes")


def relevance(bench: Bench) -> None:
    """The candidates that pass the relevance step, against those found by evaluating every pair in full."""
    charts = write_charts(bench.folder / "charts.ndjson", 100, notes=True)
    studies = write_studies(bench.folder / "studies.jsonl", bench.registry, EVERY_16TH)
    usual = bench.screen("With the relevance step", charts, studies, "--all")
    pairs = bench.folder / "pairs.tsv"
    pairs.write_text("\n".join(map("\t".join, [("patient", "study"), *sorted(usual.pairs(*Outcome))])))
    wanted = bench.screen("Every pair in full", charts, studies, "--pairs", pairs).pairs(Outcome.CANDIDATE)
    kept = wanted & usual.pairs(Outcome.CANDIDATE)
    bench.expect(f"% kept of {len(wanted)} candidates", 100 * len(kept) / len(wanted), least=99)


def imports(bench: Bench) -> None:
    """Commands that need no model, which must not import torch."""
    for words in (["--help"], ["study", "show", str(STUDIES / "heart-failure.yaml")], ["study", "list"], ["runs"]):
        name = " ".join(["trialsieve", *words[:2]])
        bench.time(name, TRIALSIEVE, *words)
        command = [sys.executable, "-X", "importtime", TRIALSIEVE, *words]
        traced = subprocess.run(command, env={"TRIALSIEVE_HOME": bench.empty_home()}, capture_output=True, check=True)
        modules = [line.rpartition(b"|")[2].strip() for line in traced.stderr.splitlines()]
        bench.expect(f"{name}, imports of torch", modules.count(b"torch"), most=0)


def single(bench: Bench) -> None:
    """One study on each public cohort, which must give exactly the expected candidates."""
    for study, cohort, as_of in (("hypertension", "synthea", AS_OF), ("heart-failure", "mimic-demo", date(2215, 1, 1))):
        source, file = bench.shared / "data/fhir" / cohort, bench.shared / f"studies/{study}.yaml"
        timing = bench.screen(f"{study} on {cohort}", source, file, as_of=as_of)
        expected = set(file.with_suffix(".expected.txt").read_text().split())
        found = {patient for patient, _ in timing.pairs(Outcome.CANDIDATE)}
        bench.expect(f"{study}, patients who differ from the {len(expected)} expected", len(found ^ expected), most=0)
        bench.expect(f"{study}, seconds", timing.seconds, most=120)
        bench.expect(f"{study}, GB", timing.gigabytes, most=MOST_GIGABYTES)


def paper(bench: Bench) -> None:
    """A share of the COMPOSE paper's size: 83,371 invented coded charts × 590 registry studies."""
    count, home = round(PAPER_PATIENTS * bench.share), bench.empty_home()
    charts = write_charts(bench.folder / "charts.ndjson", count, notes=False)
    studies = write_studies(bench.folder / "studies.jsonl", bench.registry, slice(PAPER_STUDIES))
    timing = bench.screen(f"{count:,} charts × {PAPER_STUDIES} studies", charts, studies, home=home)
    _print_sizes(charts, home, timing.output)
    print(f"  {len(timing.pairs(Outcome.CANDIDATE, Outcome.ELIGIBLE_LATER)):,} pairs listed")
    label = "Hours for the whole cohort" + (", extrapolated" if count < PAPER_PATIENTS else "")
    bench.expect(label, timing.seconds * PAPER_PATIENTS / count / 3600, most=8)
    bench.expect("GB", timing.gigabytes, most=MOST_GIGABYTES)
    other = write_studies(bench.folder / "other.jsonl", bench.registry, slice(PAPER_STUDIES, PAPER_STUDIES + 1))
    more = bench.screen("One more study", charts, other, home=home)
    bench.expect("One more study, % of the first screen", 100 * more.seconds / timing.seconds, most=5)


def fetch(bench: Bench) -> None:
    """Eight requests at a time against one, from a slow server."""
    bench.delegate("benchmarks.fetch")


def worklist(bench: Bench) -> None:
    """Pages of a worklist with 10,000 candidates."""
    bench.delegate("benchmarks.worklist")


def _print_sizes(charts: Path, home: Path, output: Path) -> None:
    files = {"Charts": [charts], "store": home.glob("store.sqlite*"), "output": [output]}
    print("  " + ", ".join(f"{name} {sum(f.stat().st_size for f in fs) / 1e6:,.1f} MB" for name, fs in files.items()))


ROWS = {
    row.__name__: row
    for row in (
        single,
        synthea,
        encoding,
        notes,
        scaling,
        rescreens,
        workers,
        relevance,
        imports,
        fetch,
        worklist,
        paper,
    )
}
