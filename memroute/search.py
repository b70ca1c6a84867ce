"""Hybrid search: FAISS for meaning and tantivy's BM25 for words, with fused scores.

An index is a cache in memory. Its owner feeds it from the database.
"""

import math
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

import faiss
import numpy as np
import tantivy

from memroute.records import Query, Vectors
from memroute.text.words import CJK, FUNCTION_WORDS, fold

LEXICAL_WEIGHT = 0.4
CANDIDATES = 30  # from each of the two searches
MIN_COSINE = 0.2  # below this, and with no word in common, an entry has nothing to do with the query
_CJK_RUN = re.compile(f"[{CJK}]+")
_WRITER_BYTES = 32_000_000


@dataclass(frozen=True)
class Hit:
    id: int
    score: float
    cosine: float


class HybridIndex:
    def __init__(self) -> None:
        self._dense: faiss.IndexIDMap2 | None = None
        self._analyzer = (
            tantivy.TextAnalyzerBuilder(tantivy.Tokenizer.simple())
            .filter(tantivy.Filter.remove_long(80))
            .filter(tantivy.Filter.custom_stopword(sorted(FUNCTION_WORDS)))
            .filter(tantivy.Filter.ascii_fold())
            .filter(tantivy.Filter.stemmer("english"))
            .build()
        )
        builder = tantivy.SchemaBuilder()
        builder.add_integer_field("id", indexed=True, fast=True)
        builder.add_text_field("text", tokenizer_name="words", index_option="freq")
        self._schema = builder.build()
        self._lexical = tantivy.Index(self._schema)
        self._lexical.config_reader("manual")
        self._lexical.register_tokenizer("words", self._analyzer)

    def __len__(self) -> int:
        return self._dense.ntotal if self._dense else 0

    def update(self, ids: Sequence[int], texts: Sequence[str], vectors: Vectors, removed: Sequence[int]) -> None:
        if not ids and not removed:
            return
        writer = self._lexical.writer(_WRITER_BYTES, num_threads=1)
        if removed and self._dense:
            self._dense.remove_ids(faiss.IDSelectorBatch(np.array(removed, dtype=np.int64)))
            writer.delete_documents_by_query(tantivy.Query.term_set_query(self._schema, "id", list(removed)))
        if ids:
            self._dense = self._dense or faiss.IndexIDMap2(faiss.IndexFlatIP(vectors.shape[1]))
            self._dense.add_with_ids(vectors, np.array(ids, dtype=np.int64))
        for id, text in zip(ids, texts, strict=True):
            entry = tantivy.Document()
            entry.add_integer("id", id)
            entry.add_text("text", _spaced(text))
            writer.add_document(entry)
        writer.commit()
        writer.wait_merging_threads()
        self._lexical.reload()

    def search(self, queries: Sequence[Query], k: int) -> list[list[Hit]]:
        """The best `k` entries for each query. Scores are in [0, 1] and comparable between queries."""
        if not self._dense or not len(self) or not queries:
            return [[] for _ in queries]
        depth = min(max(k, CANDIDATES), len(self))
        with _one_thread():
            _, nearest = self._dense.search(np.stack([query.vector for query in queries]), depth)
        results = []
        for query, dense_ids in zip(queries, nearest.tolist(), strict=True):
            lexical = self._bm25(query.text, depth)
            ids = sorted({*dense_ids, *lexical})
            # An embedder maps all text that it cannot read to the same place.
            with _one_thread():
                cosines = (self._dense.reconstruct_batch(np.array(ids)) @ query.vector * query.legible).clip(0, 1)
            weight = 1 - (1 - LEXICAL_WEIGHT) * query.legible
            hits = [
                Hit(id, (1 - LEXICAL_WEIGHT) * cosine + weight * lexical.get(id, 0.0), cosine)
                for id, cosine in zip(ids, cosines.tolist(), strict=True)
                if cosine >= MIN_COSINE or id in lexical
            ]
            results.append(sorted(hits, key=lambda hit: -hit.score)[:k])
        return results

    def _bm25(self, text: str, depth: int) -> dict[int, float]:
        """Scores as a share of what an entry with every term would get. No query syntax is parsed."""
        terms = sorted(set(self._analyzer.analyze(_spaced(text))))
        if not terms:
            return {}
        searcher = self._lexical.searcher()
        clauses = [(tantivy.Occur.Should, tantivy.Query.term_query(self._schema, "text", t, "freq")) for t in terms]
        found = searcher.search(tantivy.Query.boolean_query(clauses), depth, count=False).hits
        if not found:
            return {}
        counts = [min(max(searcher.doc_freq("text", term), 1), len(self)) for term in terms]
        full = max(found[0][0], sum(math.log(1 + (len(self) - n + 0.5) / (n + 0.5)) for n in counts))
        ids = searcher.fast_field_values("id", [address for _, address in found])
        return {int(id): score / full for id, (score, _) in zip(ids, found, strict=True) if id is not None}


@contextmanager
def _one_thread() -> Iterator[None]:
    """FAISS has a thread pool of its own. Its idle threads spin, and slow torch's next forward pass."""
    threads = faiss.omp_get_max_threads()
    faiss.omp_set_num_threads(1)
    try:
        yield
    finally:
        faiss.omp_set_num_threads(threads)


def _spaced(text: str) -> str:
    """Chinese has no spaces, so its terms are characters and pairs of characters."""

    def terms(run: re.Match[str]) -> str:
        return f" {' '.join([*run[0], *map(str.__add__, run[0], run[0][1:])])} "

    return _CJK_RUN.sub(terms, fold(text))
