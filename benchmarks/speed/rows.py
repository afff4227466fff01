"""Each workload, with its targets."""

import gzip
import subprocess
import sys
from datetime import date
from pathlib import Path
from statistics import mean, median

from agent.demo import STUDIES
from benchmarks.baseline import read_phrases
from benchmarks.speed.bench import AS_OF, TRIALSIEVE, Bench
from benchmarks.speed.workloads import write_charts, write_fresh_notes, write_long_chart, write_sample, write_studies
from model.screening import Outcome

PAPER_PATIENTS, PAPER_STUDIES = 83_371, 590
EVERY_16TH = slice(None, None, 16)
ELEVEN_OTHERS = slice(3, 11 * 64, 64)
MOST_GIGABYTES = 3


def synthea(bench: Bench) -> None:
    """The Synthea patients × every 16th study: the baseline, a first screen, the same again, and one more study."""
    source, home = bench.shared / "data/fhir/synthea", bench.empty_home()
    studies = write_studies(bench.folder / "studies.jsonl", bench.registry, EVERY_16TH)
    first = bench.screen("First screen", source, studies, home=home)
    again = bench.screen("Again", source, studies, home=home)
    if again.output.read_bytes() != first.output.read_bytes():
        sys.exit("The second screen's results differ from the first's.")
    _compare_sizes(bench, source, home)
    other = write_studies(bench.folder / "other.jsonl", bench.registry, slice(8, 9))
    whole = bench.screen("One more study, as a command", source, other, home=home)
    print(f"  With its start-up, that is {whole.seconds / first.seconds:.1%} of the first screen.")
    others = write_studies(bench.folder / "others.jsonl", bench.registry, ELEVEN_OTHERS)
    warm = bench.time("Eleven more, in turn", sys.executable, "-m", "benchmarks.speed.warm", source, others, home=home)
    more = sorted((float(line.split()[0]), line.split()[1]) for line in warm.output.read_text().splitlines())
    print("  " + ", ".join(f"{seconds:.1f} s for {listed} listed" for seconds, listed in more))
    shares = [100 * seconds / first.seconds for seconds, _ in more]
    bench.expect("One more study, start-up aside, median % of the first screen", median(shares), most=5)
    bench.expect("The same, mean %", mean(shares), most=5)
    baseline = _baseline_seconds(bench, source, studies)
    bench.expect("First screen, times as fast as the baseline", baseline / first.seconds, least=15)
    bench.expect("Again, times as fast as the baseline", baseline / again.seconds, least=30)


def _baseline_seconds(bench: Bench, source: Path, studies: Path) -> float:
    """It caches nothing, so each patient costs it in proportion to their text, and a sample can stand for all."""

    def time(name: str, charts: Path) -> float:
        flags = ["--source", charts, "--study", studies, "--output", bench.folder / "baseline.jsonl"]
        return bench.time(name, sys.executable, "-m", "benchmarks.baseline", *flags).seconds

    def size(charts: Path) -> int:
        return sum(len(phrase) for own in read_phrases(charts).values() for phrase in own)

    if bench.baseline_every == 1:
        return time("Baseline", source)
    one = write_sample(bench.folder / "one", source, slice(1))
    some = write_sample(bench.folder / "some", source, slice(None, None, bench.baseline_every))
    least, more = time("Baseline, one patient", one), time(f"Baseline, one patient in {bench.baseline_every}", some)
    seconds = least + (more - least) * (size(source) - size(one)) / (size(some) - size(one))
    print(f"  Baseline, extrapolated to all: {seconds:.0f} s")
    return seconds


def long_chart(bench: Bench) -> None:
    """A chart of 2,000 notes and 100,000 results gains one result."""
    reports, home = bench.shared / "data/text/assertions.jsonl", bench.empty_home()
    chart = write_long_chart(bench.folder / "chart.ndjson", reports, notes=2000, results=100_000)
    studies = write_studies(bench.folder / "studies.jsonl", bench.registry, EVERY_16TH)
    first = bench.screen("First screen", chart, studies, home=home)
    _compare_sizes(bench, chart, home)
    write_long_chart(chart, reports, notes=2000, results=100_001)
    second = bench.screen("With one more result", chart, studies, home=home)
    bench.expect("One more result, % of the first screen", 100 * second.seconds / first.seconds, most=15)
    bench.expect("GB", first.gigabytes, most=MOST_GIGABYTES)


def funnel(bench: Bench) -> None:
    """Candidates and funnel for a new study over stored charts with notes, against their first screen."""
    sizes = ["--every", 16, "--notes", "--patients", bench.stored]
    bench.delegate("benchmarks.standing", "funnels", "--studies", bench.registry, *sizes)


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
    _compare_sizes(bench, charts, home)
    bench.expect("Whole screen, times the bare encoding", whole.seconds / bare.seconds, most=1.5)


def scaling(bench: Bench) -> None:
    """Ten times the patients, the studies and the length of a chart, on invented charts with notes."""

    def screen(patients: int, studies: int, length: int) -> tuple[float, float]:
        charts = write_charts(bench.folder / "charts.ndjson", patients, notes=True, length=length)
        chosen = write_studies(bench.folder / "studies.jsonl", bench.registry, slice(studies))
        timing = bench.screen(f"{patients:,} charts of length {length} × {studies} studies", charts, chosen)
        return timing.seconds, timing.gigabytes

    base, _ = screen(100, 15, 1)
    for name, size in {"patients": (1000, 15, 1), "studies": (100, 150, 1), "length": (100, 15, 10)}.items():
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
    studies = write_studies(bench.folder / "studies.jsonl", bench.registry, slice(PAPER_STUDIES))
    # The studies are drafted and encoded only once, so a second share tells what each of the rest would cost.
    timings = []
    for name, first in (("First", 0), ("Next", count)):
        charts = write_charts(bench.folder / f"{name}.ndjson", count, notes=False, first=first)
        timings.append(bench.screen(f"{name} {count:,} charts × {PAPER_STUDIES} studies", charts, studies, home=home))
    listed = sum(len(each.pairs(Outcome.CANDIDATE, Outcome.ELIGIBLE_LATER)) for each in timings)
    print(f"  {listed:,} pairs listed, or {listed / count / 2:.1f} a patient. Store {_store_bytes(home) / 1e6:,.0f} MB")
    hours = (timings[0].seconds + timings[1].seconds * (PAPER_PATIENTS / count - 1)) / 3600
    hours /= 2 if bench.one_core else 1  # the target is for two cores
    bench.expect("Hours for the whole cohort, extrapolated", hours, most=2)
    bench.expect("GB", max(each.gigabytes for each in timings), most=MOST_GIGABYTES)


def fetch(bench: Bench) -> None:
    """Eight requests at a time against one, from a slow server."""
    bench.delegate("benchmarks.fetch")


def worklist(bench: Bench) -> None:
    """Pages of a worklist with 10,000 candidates."""
    bench.delegate("benchmarks.worklist")


def _compare_sizes(bench: Bench, source: Path, home: Path) -> None:
    files = list(source.glob("*.ndjson.gz")) or [source]
    fhir = sum(len(f.read_bytes() if f.suffix == ".gz" else gzip.compress(f.read_bytes(), 6)) for f in files)
    name = f"The store's {_store_bytes(home) / 1e6:.1f} MB, times the {fhir / 1e6:.1f} MB of gzipped FHIR"
    bench.expect(name, _store_bytes(home) / fhir, most=3)


def _store_bytes(home: Path) -> int:
    return sum(file.stat().st_size for file in home.glob("store.sqlite*"))


ROWS = {
    row.__name__: row
    for row in (
        single,
        synthea,
        long_chart,
        funnel,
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
