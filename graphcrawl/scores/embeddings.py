"""Turns texts into vectors for `Semantic`: the default model, and checks on any other."""

from __future__ import annotations

import json
import threading
from collections import OrderedDict, defaultdict
from collections.abc import Callable, Iterable
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias

from graphcrawl.model.errors import MissingExtraError, SettingError, brief

if TYPE_CHECKING:
    from numpy.typing import NDArray

Embed: TypeAlias = Callable[[list[str]], Any]
Vector: TypeAlias = "NDArray[Any]"

MODEL = "Xenova/all-MiniLM-L6-v2"
# A fixed revision, so that a resumed or repeated crawl has the same order.
REVISION = "751bff37182d3f1213fa05d7196b954e230abad9"
_BATCH = 64
# The model's latest vectors, about 30 MB, so that a replay or a comparison embeds little again.
_MOST_RECENT = 20_000
_recent: OrderedDict[str, Vector] = OrderedDict()
_lock = threading.Lock()


class Embeddings:
    """Unit vectors from an `embed` function, which is given each text once, in batches."""

    def __init__(self, embed: Embed, size: int | None = None) -> None:
        self._embed = embed
        self._vectors: dict[str, Vector] = {}
        self._size = size

    def __call__(self, texts: Iterable[str]) -> list[Vector]:
        import numpy as np

        texts = list(texts)
        if self._size and "" not in self._vectors:  # no words, so no meaning
            self._vectors[""] = np.zeros(self._size, dtype=np.float32)
        new = [text for text in dict.fromkeys(texts) if text not in self._vectors]
        if new:
            self._vectors.update(zip(new, self._checked(new), strict=True))
        return [self._vectors[text] for text in texts]

    def _checked(self, texts: list[str]) -> Vector:
        import numpy as np

        given = self._embed(list(texts))
        try:
            vectors = np.array(list(given), dtype=np.float32)
        except (TypeError, ValueError):
            vectors = np.empty(0, dtype=np.float32)
        if vectors.ndim != 2 or len(vectors) != len(texts) or not vectors.size:
            raise SettingError(f"embed must return one vector for each text, not {brief(given)}")
        self._size = self._size or vectors.shape[1]
        if vectors.shape[1] != self._size:
            raise SettingError(f"embed returned {vectors.shape[1]} numbers after {self._size}")
        if not np.isfinite(vectors).all():
            raise SettingError("embed returned a vector that holds NaN or infinity")
        lengths = np.linalg.norm(vectors, axis=1, keepdims=True)
        vectors /= np.where(lengths, lengths, 1)
        return vectors


def default_model(texts: list[str]) -> list[Vector]:
    """Embeds with all-MiniLM-L6-v2. A text's vector does not depend on the rest of the batch."""
    with _lock:
        new = [text for text in texts if text not in _recent]
        _recent.update(zip(new, _run_model(new), strict=True))
        vectors = [_recent[text] for text in texts]
        while len(_recent) > _MOST_RECENT:
            _recent.popitem(last=False)
    return vectors


def _run_model(texts: list[str]) -> list[Vector]:
    tokenizer, session = _load()
    import numpy as np

    # Padding would change the last bits of a vector, and so the order of a crawl. Only texts of
    # equal length are run together, which also wastes no work.
    by_length: dict[int, dict[int, list[int]]] = defaultdict(dict)
    for place, text in enumerate(texts):
        tokens = tokenizer.encode(text.encode(errors="ignore").decode()).ids
        by_length[len(tokens)][place] = tokens
    vectors: dict[int, Vector] = {}
    for group in by_length.values():
        places = list(group)
        for start in range(0, len(places), _BATCH):
            batch = places[start : start + _BATCH]
            ids = np.array([group[place] for place in batch], dtype=np.int64)
            inputs = {
                "input_ids": ids,
                "attention_mask": np.ones_like(ids),
                "token_type_ids": np.zeros_like(ids),
            }
            vectors.update(zip(batch, session.run(None, inputs)[0].mean(axis=1), strict=True))
    return [vectors[place] for place in range(len(texts))]


@cache
def _load() -> tuple[Any, Any]:
    try:
        import huggingface_hub  # noqa: F401
        import onnxruntime
        from tokenizers import Tokenizer
    except ImportError as error:
        raise MissingExtraError(
            f"Semantic needs {error.name}: pip install 'graphcrawl[semantic]', or pass embed="
        ) from error
    # Padding is turned off in the JSON, which works before and after tokenizers 1.0. The same
    # file cuts each text at 128 tokens.
    settings = json.loads(Path(_download("tokenizer.json")).read_bytes()) | {"padding": None}
    tokenizer: Any = Tokenizer.from_str(json.dumps(settings))
    if hasattr(tokenizer, "compile"):
        tokenizer = tokenizer.compile()
    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    # Idle threads would otherwise spin, on cores that the crawl needs.
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    # Not the quantized file: it scales by the whole batch, so a vector would depend on its batch.
    model = _download("onnx/model.onnx")
    return tokenizer, onnxruntime.InferenceSession(model, options, ["CPUExecutionProvider"])


def _download(name: str) -> str:
    """The path of one of the model's files. Once that is cached, no request is made."""
    from huggingface_hub import hf_hub_download

    try:
        return str(hf_hub_download(MODEL, name, revision=REVISION))
    except Exception as error:  # the hub's client raises those of its HTTP library too
        raise SettingError(
            f"Semantic could not download its model, {MODEL}, from Hugging Face. "
            f"Run it once with a connection, or pass embed=. The cause: {brief(error)}"
        ) from error
