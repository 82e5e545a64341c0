"""The embedding model: where its files are, and turning text into a vector."""

import math
import os
import re
from collections.abc import Callable, Iterable
from functools import cached_property
from itertools import pairwise
from logging import ERROR
from typing import Any, NamedTuple
from zlib import crc32

from ccfind.meaning import switched_on
from ccfind.model import Error
from ccfind.search.words import STOP_WORDS

with switched_on("OPENBLAS_NUM_THREADS"):  # or a thread for each core spins, with nothing to do
    import numpy as np
    from numpy.typing import NDArray

NAME = "Xenova/all-MiniLM-L6-v2"
TOKENIZER = "tokenizer.json"
# The first is the one downloaded: a quarter of the size, and it ranks as well.
WEIGHTS = ("onnx/model_quantized.onnx", "model_quantized.onnx", "onnx/model.onnx", "model.onnx")
MOST_TOKENS = 256
CONTINUED = "##"  # starts a token that goes on with the word before
# Markdown's signs, and all of a long path or address but its end: they take tokens, and say little.
NOT_PROSE = re.compile(r"[`*#|_>\u2500-\u259f]+|[-=]{2,}|(?<![\w.@~:-])(?:[\w.@~:-]*[/\\]){2,}")
HUMP = re.compile(r"(?<=[a-z])(?=[A-Z][a-z])")
Vector = NDArray[np.float32]


class Embedding(NamedTuple):
    """A text's vectors, as they are stored."""

    vector: bytes  # of the whole text, a byte for each dimension
    words: bytes  # one for each word in its context, a bit for each dimension


class EmbeddedQuery(NamedTuple):
    """A query's vectors, each of length 1."""

    vector: Vector
    words: dict[str, Vector]


def download(announce: Callable[[str], object]) -> None:
    """Download the model, unless its files are there."""
    if _downloaded():
        return
    from huggingface_hub import constants, hf_hub_download, logging
    from huggingface_hub.errors import LocalEntryNotFoundError

    logging.set_verbosity(ERROR)  # or each of its retries prints two lines
    announce(f"downloading {NAME} (24 MB) from Hugging Face")
    try:
        for file in (TOKENIZER, WEIGHTS[0]):
            hf_hub_download(NAME, file, token=False)
    except LocalEntryNotFoundError as error:
        raise Error(f"cannot download the model: {constants.ENDPOINT} is out of reach") from error
    except Exception as error:  # the client's errors, and its HTTP library's, share no base
        cause = str(error).strip().partition("\n")[0].rstrip(".")
        raise Error(f"cannot download the model {NAME}: {cause}") from error


class Model:
    """An embedding model in local files. Nothing is loaded until `load` or the first text."""

    def __init__(self, folder: str | None, threads: int = 1, is_for_queries: bool = False) -> None:
        """Find the files in `folder`, or else in the hub's cache. With `threads` 0, every core is used."""
        self.files = _in_folder(folder) if folder else _downloaded()
        if not self.files:
            raise Error(f"the model {NAME} is not on this machine; `ccfind index --semantic` downloads it")
        self.threads, self.is_for_queries = threads, is_for_queries

    @cached_property
    def fingerprint(self) -> str:
        """Return a checksum of the files. Only vectors made from the same files can be compared."""
        checksum = 0
        for path in self.files:
            try:
                with open(path, "rb") as file:
                    while data := file.read(1 << 20):
                        checksum = crc32(data, checksum)
            except OSError as error:
                raise Error(f"cannot read {path}: {error.strerror}") from error
        return f"{checksum:08x}"

    def load(self) -> "Model":
        """Load the network now, or raise Error."""
        _ = self._blank
        return self

    def embed(self, text: str) -> Embedding:
        """Embed one text. A batch would pay for padding, and sway a quantised model's result."""
        mean, words = self._run(_as_prose(text))
        signs = np.packbits(np.array(list(words.values())) > 0, axis=-1)
        return Embedding(packed(mean), signs.tobytes())

    def embed_query(self, text: str) -> EmbeddedQuery:
        """Embed a query, less the empty text's vector, by which any short nonsense resembles any title."""
        mean, words = self._run(_as_prose(text))
        vector = _unit(mean - (mean @ self._blank) * self._blank)
        return EmbeddedQuery(vector, {word: _unit(own) for word, own in words.items()})

    @cached_property
    def _blank(self) -> Vector:
        return _unit(self._run("")[0])

    def _run(self, text: str) -> tuple[Vector, dict[str, Vector]]:
        """Return the mean of a text's token vectors, and for each word that says something, their sum."""
        try:
            tokenizer, network = self._parts
            ids = np.array([tokenizer.encode(text.encode(errors="replace").decode()).ids], np.int64)
            known = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": ids * 0}
            output = network.run(None, {wanted.name: known[wanted.name] for wanted in network.get_inputs()})
        except Exception as error:  # neither library has a base class of its own
            raise Error(f"cannot use the model {self.files[1]}: {error}") from error
        vectors = output[0][0]
        if vectors.ndim == 1:  # this model takes the mean itself
            return vectors, {}
        return vectors.mean(axis=0), _by_word(list(map(tokenizer.id_to_token, ids[0].tolist())), vectors)

    @cached_property
    @switched_on("ORT_DISABLE_TELEMETRY")
    def _parts(self) -> tuple[Any, Any]:
        import onnxruntime
        from tokenizers import Tokenizer, Truncation

        onnxruntime.disable_telemetry_events()
        tokenizer = Tokenizer.from_file(self.files[0])
        tokenizer.padding, tokenizer.truncation = None, Truncation(max_length=MOST_TOKENS)
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads, options.log_severity_level = self.threads, 4
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        if self.is_for_queries:  # optimising takes longer than it saves on a few short texts
            options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
            options.enable_cpu_mem_arena = options.enable_mem_pattern = False
            options.add_session_config_entry("session.disable_prepacking", "1")
        network = onnxruntime.InferenceSession(self.files[1], options, providers=["CPUExecutionProvider"])
        return tokenizer.compile(), network


def _as_prose(text: str) -> str:
    return HUMP.sub(" ", NOT_PROSE.sub(" ", text))


def _by_word(tokens: list[str], vectors: Vector) -> dict[str, Vector]:
    """Add up the tokens' vectors by word. Stop words, numbers and signs are left out."""
    starts = [place for place, token in enumerate(tokens) if place == 0 or not token.startswith(CONTINUED)]
    words: dict[str, Vector] = {}
    for start, end in pairwise([*starts, len(tokens)]):
        word = "".join(token.removeprefix(CONTINUED) for token in tokens[start:end])
        if word.isalnum() and not word.isdigit() and word not in STOP_WORDS:
            words[word] = words.get(word, 0) + vectors[start:end].sum(axis=0)
    return words


def _unit(vector: Vector) -> Vector:
    return vector / np.float32(np.linalg.norm(vector) or 1)


def packed(vector: Vector) -> bytes:
    """Pack a vector's direction into a byte for each dimension."""
    return bytes(np.rint(vector * (127 / (np.abs(vector).max() or 1))).astype(np.int8).tobytes())


def unpacked(data: bytes) -> Vector:
    """Return a packed vector as floats, with length 1."""
    return _unit(np.frombuffer(data, np.int8).astype(np.float32))


def unpacked_words(data: bytes, dimensions: int) -> Vector:
    """Return the words of an Embedding as rows of floats, each with length 1."""
    rows = np.frombuffer(data, np.uint8).reshape(-1, math.ceil(dimensions / 8))
    bits = np.unpackbits(rows, axis=1, count=dimensions)
    return (bits - np.float32(0.5)) * np.float32(2 / math.sqrt(dimensions))


def gist_of(vectors: Iterable[bytes]) -> bytes | None:
    """Return the mean of packed vectors, or None if there are none."""
    total = sum(map(unpacked, vectors))
    return None if isinstance(total, int) else packed(total)


def _in_folder(folder: str) -> list[str]:
    tokenizer, *weights = (os.path.join(folder, name) for name in (TOKENIZER, *WEIGHTS))
    weights = list(filter(os.path.isfile, weights))
    if not (weights and os.path.isfile(tokenizer)):
        raise Error(f"the setting `model` names {folder}, which needs {TOKENIZER} and model.onnx in it")
    return [tokenizer, weights[0]]


def _downloaded() -> list[str]:
    with switched_on("HF_HUB_DISABLE_TELEMETRY"):
        from huggingface_hub import constants

    repository = os.path.join(constants.HF_HUB_CACHE, f"models--{NAME.replace('/', '--')}")
    try:
        # The layout is documented, and the client's own look-up takes as long to import as the model.
        with open(os.path.join(repository, "refs", "main")) as ref:
            snapshot = os.path.join(repository, "snapshots", ref.read().strip())
    except (OSError, ValueError):
        return []
    files = [os.path.join(snapshot, name) for name in (TOKENIZER, WEIGHTS[0])]
    return files if all(map(os.path.isfile, files)) else []
