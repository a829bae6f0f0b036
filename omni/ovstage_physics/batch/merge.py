"""Joining the shards of one batch."""

import os
from collections.abc import Sequence
from pathlib import Path

from ..files.writer import Writer
from ..model.batch_result import Manifest
from ..model.errors import InputError
from . import results_folder
from .reports import baseline, publish


def merge_shards(folders: Sequence[Path], out: Path, compare: str, *, partial: bool, as_json: bool, force: bool) -> int:
    """Returns the exit status. A missing or unfinished shard is refused, or its files would seem to have passed."""
    if os.path.realpath(out) in map(os.path.realpath, folders):
        raise InputError(f"{out} is one of the folders to merge. Give another --out.")
    shards = {folder: results_folder.results_in(folder) for folder in folders}
    manifests = {folder: results_folder.manifest_in(folder) for folder in folders}
    first, old = manifests[folders[0]], baseline(compare, out)
    count = first["shard"][1]
    gaps = []
    for folder, manifest in manifests.items():
        if (manifest["shard"][1], manifest["inputs"], manifest["options"]) != (
            count,
            first["inputs"],
            first["options"],
        ):
            raise InputError(
                f"{folders[0]} and {folder} are not shards of one batch: their inputs, options or N differ. "
                "Run each shard with the same command."
            )
        if (done := len(shards[folder].names)) < manifest["files"]:
            gaps.append(f"{folder} has {done} of its {manifest['files']} results")
    absent = set(range(1, count + 1)) - {manifest["shard"][0] for manifest in manifests.values()}
    gaps += (f"shard {index}/{count} is missing" for index in sorted(absent))
    if gaps and not partial:
        raise InputError(f"The batch is not complete: {'; '.join(gaps)}. Run the rest, or merge with --partial.")
    sources = {name: results for results in shards.values() for name in results.names}
    inputs: list[str | Path] = [
        file for folder in (*folders, Path(compare or folders[0])) for file in results_folder.files_in(folder)
    ]
    if force:  # without it, no layer can be taken for a file of ours
        inputs += (file for results in shards.values() for result in results for file in result.get("layers", ()))
    merged = results_folder.OutFolder(out, Writer(inputs, force=force), compares=bool(compare))
    with merged.locked():
        # A partial merge stays marked as lacking at least one result.
        whole: Manifest = {**first, "shard": [1, 1], "files": len(sources) + (1 if gaps else 0)}
        merged.begin(whole, (), lambda _: False)
        merged.replace_results(results[name] for name, results in sources.items())
        for name, results in sources.items():
            merged.pages.adopt(results[name], results.path.parent)
        return publish(merged, old, is_whole=not gaps, as_json=as_json)
