"""Working out what indexing changes: which documents are new, edited or gone."""

import hashlib
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from memroute.errors import InputError, check_removal
from memroute.inputs import MAX_FILE_BYTES, find_documents, is_supported, load_documents
from memroute.records import Document, IndexReport, Progress


@dataclass(frozen=True)
class Stored:
    """A row of the documents table."""

    id: str
    title: str
    digest: str
    file: str | None
    file_digest: str | None


@dataclass
class Scan:
    """`rows` are the table's rows to write, and `documents` those among them whose text is new."""

    stored: Mapping[str, Stored]
    rows: dict[str, Stored] = field(default_factory=dict)
    documents: list[Document] = field(default_factory=list)
    seen: set[str] = field(default_factory=set)
    removed: list[str] = field(default_factory=list)
    skipped: list[str] = field(default_factory=list)

    def offer(self, document: Document, file: str | None = None, file_digest: str | None = None) -> None:
        digest = hashlib.sha256(repr((document.title, document.sections)).encode()).hexdigest()
        row, old = (
            Stored(document.id, document.title, digest, file, file_digest),
            self.stored.get(document.id),
        )
        self.seen.add(row.id)
        if row != old:
            self.rows[row.id] = row
        if not old or old.digest != digest:
            self.documents.append(document)

    def report(self) -> IndexReport:
        ids = [document.id for document in self.documents]
        added, changed = [id for id in ids if id not in self.stored], [id for id in ids if id in self.stored]
        return IndexReport(added, changed, self.removed, len(self.seen) - len(ids), self.skipped)


def scan_documents(documents: Iterable[Document], stored: Mapping[str, Stored]) -> Scan:
    scan = Scan(stored)
    for document in documents:
        scan.offer(document)
    return scan


def scan_paths(
    roots: Sequence[Path], stored: Mapping[str, Stored], encoding: str, *, yes: bool, progress: Progress
) -> Scan:
    scan = Scan(stored)
    by_file: dict[str | None, list[Stored]] = {}
    for row in stored.values():
        by_file.setdefault(row.file, []).append(row)
    folders = [root.resolve() for root in roots]
    found = {
        folder / name if folder.is_dir() else folder: (name, path)
        for root, folder in zip(roots, folders, strict=True)
        for name, path in find_documents(root)
    }
    digests = {str(file): _file_digest(path, encoding) for file, (_, path) in found.items()}
    for done, (file, (name, path)) in enumerate(found.items(), 1):
        try:
            _scan_file(scan, file, name, path, by_file.get(str(file), []), digests, encoding)
        except InputError as error:
            # Its earlier text is dropped with it, since that is no longer what the file says.
            scan.skipped.append(str(error))
        progress("Reading documents", done, len(found))
    if scan.skipped and not scan.seen:
        raise InputError("\n".join(scan.skipped))
    if not found and not stored:
        raise InputError(f"{roots[0]} holds no documents.")
    # A document that was found in a new place shows that its old folder was moved.
    moved = {(old.file, old.id) for id in scan.rows if (old := stored.get(id)) and old.file != scan.rows[id].file}
    old_folders = {Path(file.removesuffix(id)) for file, id in moved if file}
    folders += [folder for folder in old_folders if not folder.exists()]
    mine = [row for row in stored.values() if row.file and any(map(Path(row.file).is_relative_to, folders))]
    scan.removed = [row.id for row in mine if row.id not in scan.seen]
    if not yes:
        check_removal(len(scan.removed), len(mine), "documents")
    return scan


def _scan_file(
    scan: Scan,
    file: Path,
    name: str,
    path: Path,
    earlier: list[Stored],
    digests: Mapping[str, str | None],
    encoding: str,
) -> None:
    digest = digests[str(file)]
    if earlier and all(row.file_digest == digest for row in earlier):
        scan.seen.update(row.id for row in earlier)
        return

    def taken(id: str) -> bool:
        old = scan.stored.get(id)
        return id in scan.seen or bool(old and old.file != str(file) and (not old.file or Path(old.file).exists()))

    # Two folders may each have a README.md: the later one is named with its parent folders.
    longer = ["/".join(file.parts[-n:]).lstrip("/") for n in range(name.count("/") + 2, len(file.parts) + 1)]
    kept = [row.id for row in earlier if file.as_posix().endswith(row.id)]
    id = next((id for id in (*kept, name, *longer) if not taken(id)), file.as_posix())
    documents = load_documents(path, id, encoding)
    # A record may move from one edited JSON Lines file to another.
    olds = (scan.stored.get(document.id) for document in documents)
    freed = {
        old.id for old in olds if old and digests.get(old.file or "", old.file_digest) != old.file_digest
    } - scan.seen
    if clash := next((document.id for document in documents if taken(document.id) and document.id not in freed), None):
        raise InputError(f"{path}: the id {clash} belongs to another document. Give each document its own id.")
    for document in documents:
        scan.offer(document, str(file), digest)


def _file_digest(path: Path, encoding: str) -> str | None:
    """None for a file that the loader will refuse, and explain."""
    try:
        if not is_supported(path) or not path.is_file() or path.stat().st_size > MAX_FILE_BYTES:
            return None
        return hashlib.sha256(encoding.encode() + path.read_bytes()).hexdigest()
    except OSError:
        return None
