"""`explore`: sets the workers to search a game, and keeps what they have found."""

import json
import logging
from collections.abc import Callable
from contextlib import ExitStack, suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import msgspec

from tickbridge.common.output_folder import OutputFolder
from tickbridge.errors import InputError
from tickbridge.running.launcher.godot import bundle_executable
from tickbridge.running.launcher.godot_export import find_pack
from tickbridge.running.launcher.godot_project import SCENE_SUFFIXES, absolute
from tickbridge.running.run_spec import RunSpec
from tickbridge.testing.explore import kept
from tickbridge.testing.explore.candidates import Candidate
from tickbridge.testing.explore.cluster_team import open_cluster_team
from tickbridge.testing.explore.folder import (
    CORPUS,
    COVERAGE,
    RECORDINGS,
    RESULTS,
    ROUTES,
    TESTS,
    open_folder,
)
from tickbridge.testing.explore.plays import read_plays
from tickbridge.testing.explore.progress import Progress
from tickbridge.testing.explore.report import MAPS, maps_json
from tickbridge.testing.explore.results import Exploration
from tickbridge.testing.explore.settings import ExploreSettings
from tickbridge.testing.explore.team import Mailbox, Team
from tickbridge.testing.explore.verdict import Verdict, route_of
from tickbridge.testing.explore.walking.migration import migrate_routes
from tickbridge.testing.explore.worker import Job, Worker
from tickbridge.testing.scripted.lasting import with_ending
from tickbridge.testing.scripted.writing import spell_test

_MOST_KEPT_ENTRIES = 1000

_log = logging.getLogger("tickbridge")


def explore(
    run: RunSpec,
    settings: ExploreSettings,
    out: Path,
    on_progress: Callable[[Progress], None] | None = None,
    cluster: str | None = None,
) -> Exploration:
    """Explores on `run.instances` engines. Ctrl-C ends the search, and keeps what it found.

    Args:
        out: The folder for the results. The routes and the corpus that an earlier run left there
            are tried first, and at the end its results are replaced.
        cluster: The address of a Ray cluster, whose nodes are to search too.

    Raises:
        InputError: The game cannot be launched, it is not clear which node is the player, or
            somebody else's file is in the way of the results.
    """
    if settings.ticks and settings.minutes:
        raise InputError("Give either ticks or minutes to explore for, not both.")
    has_driver = _is_godot(run.game or "")
    if not has_driver and (settings.recordings or settings.min_coverage):
        raise InputError("--from and --min-coverage are only for a Godot game.")
    run, plays = read_plays(run, settings.recordings)
    header = kept.header_of(run)
    routes, corpus = _read_routes(out / ROUTES, header), _read_corpus(out / CORPUS, header)
    folder = open_folder(out)
    folder.require_free(RESULTS, ROUTES)
    with folder, TemporaryDirectory(prefix="tickbridge-explore-") as scratch:
        earlier = partial(_decode_routes, routes, run if has_driver else None)
        job = Job(run, settings, Path(scratch), earlier, corpus, plays, has_driver)
        with ExitStack() as stack:
            is_news = partial(_is_news, set())
            _log.addFilter(is_news)
            stack.callback(_log.removeFilter, is_news)
            mailbox = Mailbox()
            if cluster is not None:
                mailbox = stack.enter_context(open_cluster_team(cluster, job))
            elif run.instances > 1:
                mailbox = stack.enter_context(Team(run.instances, job))
            worker = Worker(job, mailbox, on_progress)
            worker.work()
        verdict = Verdict(worker)
        try:
            _keep_for_next_run(folder, worker, job, header)
            return _save(folder, verdict, job)
        except InputError as error:
            return replace(verdict.result({}, {}), unsaved=str(error))


def _is_godot(game: str) -> bool:
    """What is no game at all is refused at its launch."""
    if game.startswith("sim:"):
        return False
    path = bundle_executable(absolute(game)) or absolute(game)
    is_executable = path.is_file() and path.suffix not in (".godot", *SCENE_SUFFIXES)
    return not is_executable or find_pack(path) is not None


def _is_news(told: set[str], record: logging.LogRecord) -> bool:
    """Each attempt starts an engine, which is nothing to tell of, and which warns as the last."""
    if record.levelno == logging.WARNING:
        is_told = record.getMessage() in told
        told.add(record.getMessage())
        return not is_told
    return record.levelno > logging.INFO or record.module != "roster"


def _read_routes(path: Path, header: kept.Header) -> str:
    """The file's text, or nothing if it is not for this run."""
    earlier = kept.read_routes_header(path)
    if earlier and not earlier.fits(header):
        _log.info("The earlier routes are for another scene, seed or saves, so they are not tried.")
    return path.read_text("utf-8-sig") if earlier and earlier.fits(header) else ""


def _decode_routes(text: str, godot_run: RunSpec | None, tick_rate: int) -> list[Candidate]:
    if not text:
        return []
    if msgspec.json.decode(text, type=kept.Header).version < kept.ROUTES_VERSION:
        return migrate_routes(text, tick_rate, godot_run)
    return msgspec.json.decode(text, type=kept.KeptRoutes).routes


def _read_corpus(path: Path, header: kept.Header) -> kept.KeptCorpus | None:
    with suppress(InputError):  # It is somebody else's file, and stays as it is.
        corpus = kept.read_kept(path, kept.KeptCorpus, kept.CORPUS_VERSION)
        return corpus if corpus and corpus.fits(header) else None
    return None


def _keep_for_next_run(folder: OutputFolder, worker: Worker, job: Job, header: kept.Header) -> None:
    """A run that was cut short keeps the earlier routes that it has not confirmed."""
    beginning = (header.scene, header.seed, header.saves)
    routes = {(each.kind, each.cause): each for each in worker.fuzzer.candidates if each.confirmed}
    if worker.is_interrupted or worker.untried_routes:
        earlier = job.earlier_routes(worker.executor.tick_rate)
        routes = {(each.kind, each.cause): each for each in earlier} | routes
    document = kept.KeptRoutes(kept.ROUTES_VERSION, *beginning, list(routes.values()))
    folder.write(ROUTES, msgspec.json.encode(document))

    novelties = {each.playthrough: each.novelty for each in worker.fuzzer.corpus} | worker.unplayed
    best = sorted(novelties, key=lambda each: -novelties[each])[:_MOST_KEPT_ENTRIES]
    corpus = kept.KeptCorpus(
        kept.CORPUS_VERSION,
        *beginning,
        runs=1 + (job.corpus.runs if job.corpus else 0),
        digests=worker.executor.code_map.digests,
        parts=kept.to_parts({each: novelties[each] for each in best}, worker.code.firsts),
    )
    folder.write(folder.free_name(CORPUS), msgspec.json.encode(corpus))


def _save(folder: OutputFolder, verdict: Verdict, job: Job) -> Exploration:
    def write(name: str, content: bytes) -> Path:
        name = folder.free_name(name)
        folder.write(name, content)
        return folder.path / name

    numbered = reversed(list(enumerate(verdict.findings, 1)))
    names = {each.recording: f"{number}-{each.kind}.tbrec" for number, each in numbered}
    recordings = {
        name: write(f"{RECORDINGS}/{names.get(name, name)}", (job.folder / name).read_bytes())
        for name in verdict.recordings
        if (job.folder / name).is_file()
    }
    tests = {}
    for index, finding in enumerate(verdict.findings):
        if finding.confirmed and job.has_driver:
            name = f"test_{index + 1}_{finding.kind}"
            ignored = (*job.run.ignore_errors, *finding.other_errors)
            source = spell_test(
                [*route_of(finding), *finding.assertions],
                replace(job.run, seed=job.run.seed or 0, ignore_errors=ignored),
                folder.path / TESTS,
                name=f"no {finding.kind}",
                about=f"This test fails until the following is fixed. {finding.message}",
            )
            source = with_ending(source, finding.test_ending)
            tests[index] = write(f"{TESTS}/{name}.py", source.encode())
    result = verdict.result(recordings, tests)
    if not verdict.coverage.map.why_no_code:
        write(COVERAGE, verdict.coverage.tracefile().text().encode("utf-8", "surrogateescape"))
    write(MAPS, maps_json(result))
    folder.write(RESULTS, json.dumps(result.to_json(), indent=1).encode())
    folder.publish()
    return result
