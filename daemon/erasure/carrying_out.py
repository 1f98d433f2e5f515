"""An erasure's steps. Each can be repeated, and the request stays until the last is done."""

from msgspec.structs import replace

from ..records.rejects import Reject
from ..sources.live.opening import journal_offset
from ..store import alert_log, journal
from ..store.alert_log import AlertLog
from ..store.rejects import rejects_without
from ..store.schema import Manifest, Progress
from ..store.writer import StoreWriter
from . import hashes, requests
from .checkpoint import progress_without, states_without, steps_without
from .slices import SliceEraser
from .target import Target


def carry_out_requests(store: StoreWriter) -> None:
    """Nothing may be uncommitted, and nothing else may write to the store meanwhile."""
    for file in requests.waiting(store.path):
        request = requests.read(file)
        # A request was checked when it was made, and the store may have been given other fields since.
        fields = store.manifest.record_fields
        names = (condition.partition("=")[0] for condition in request.where)
        as_checked = replace(
            store.manifest, record_fields=replace(fields, keep_field=(*fields.keep_field, *names))
        )
        requests.finish(file, _erase(store, Target(request, as_checked)))


def _erase(store: StoreWriter, target: Target) -> requests.Answer:
    # 1. Write the checkpoint and the slices again.
    manifest, progress = _with_new_checkpoint(store, target)
    alerts = alert_log.read_log(store.path)
    examples = (own for alert in alerts.alerts for own in (*alert.examples, *alert.baseline_examples))
    slices = SliceEraser(store, target, cited_ids={example["id"] for example in examples})
    slices.erase()

    # 2. Replace the alerts. Their examples have no fields, so this needs what step 1 found.
    if (store.path / alert_log.LOG).exists():
        alert_log.write(store.path, _alerts_without(alerts, target, slices.cited_ids_left))

    # 3. Commit, which deletes the old files.
    def is_erased(line: bytes) -> bool:
        reject = Reject.from_line(line)
        return target.has_record(reject.record) or target.has_word_in(reject.reason)

    entries = store.slices.entries
    store.publish(
        replace(
            manifest,
            watch=[word for word in manifest.watch if not target.has_word_in(word)],
            slices=entries,
            bases=store.slices.bases_of(entries),
            rejects=rejects_without(store.path, manifest, is_erased),
            erased=hashes.joined(manifest.erased, target.to_remember()),
        )
    )

    # 4. Blank the journal's lines that have been learned, which no checkpoint needs now, and the erased ones.
    learned = journal_offset(progress.positions)
    journal.blank_lines(store.path, learned, lambda line: target.has_record(line.decode(errors="replace")))
    return replace(slices.answer, words=len(target.words_found))


def _with_new_checkpoint(store: StoreWriter, target: Target) -> tuple[Manifest, Progress]:
    """The manifest with one checkpoint, and the progress of that checkpoint without its recent steps."""
    manifest = store.manifest
    checkpoint = store.last_checkpoint(manifest)
    if not checkpoint.states:
        return manifest, checkpoint.progress
    progress = progress_without(Progress.of(manifest.checkpoints[-1].open(store.path)), target)
    states = states_without(checkpoint.states, manifest.settings, target)
    entry, recent = store.write_checkpoint(progress, states.items()), None
    if manifest.recent:
        steps = steps_without(store.recent_steps, target)
        recent = store.write_recent_steps(progress_without(checkpoint.progress, target), steps)
    return replace(manifest, checkpoints=[entry], recent=recent), progress


def _alerts_without(old: AlertLog, target: Target, ids_left: set[str]) -> AlertLog:
    """ids_left: of documents that are known to pass none of the conditions."""

    def is_kept(example: dict) -> bool:
        if target.documents.has_id(example["id"]) or target.has_word_in(f"{example['id']} {example['text']}"):
            return False
        return example["id"] in ids_left or not target.has_conditions

    alerts = [
        replace(
            alert,
            words=[word for word in alert.words if not target.has_word_in(word)],
            examples=list(filter(is_kept, alert.examples)),
            baseline_examples=list(filter(is_kept, alert.baseline_examples)),
        )
        for alert in old.alerts
        if not target.has_word_in(alert.word)
    ]
    alerted = {
        test: {word: start for word, start in starts.items() if not target.has_word_in(word)}
        for test, starts in old.alerted.items()
    }
    return replace(old, alerts=alerts, alerted=alerted)
