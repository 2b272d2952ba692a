"""Finding what search by meaning needs: the embedding model's files, and sqlite-vec."""

import contextlib
import functools
import importlib.util
from pathlib import Path

import apsw
from msgspec import Struct

from homeagent_edge.contracts.downloads import DOWNLOADS
from homeagent_edge.sdk import Sdk, UnavailableError

from .settings import MODEL

_MODEL_FILES = ("model_quantized.onnx", "model.onnx")


class EmbeddingModel(Struct, frozen=True):
    identity: str
    files: tuple[str, str]


@functools.cache
def _extension() -> str | None:
    """Found without importing: the package would bring numpy into the hub."""
    specs = [importlib.util.find_spec(name) for name in ("sqlite_vec", "onnxruntime", "tokenizers")]
    return str(Path(specs[0].origin or "").with_name("vec0")) if specs[0] and all(specs) else None


def load_extension(db: apsw.Connection) -> None:
    if not db.execute("SELECT 1 FROM pragma_function_list WHERE name = 'vec_bit'").fetchall():
        db.enable_load_extension(True)
        try:
            db.load_extension(_extension() or "")
        except apsw.ExtensionLoadingError as error:
            raise UnavailableError(f"sqlite-vec could not be loaded: {error}") from None
        finally:
            db.enable_load_extension(False)


def chosen(sdk: Sdk) -> EmbeddingModel:
    name = sdk.settings.get(MODEL)
    if not _extension():
        raise UnavailableError("install homeagent-edge[memory] to search by meaning")
    if name.startswith(("/", "~")):
        folder = Path(name).expanduser()
    elif (downloads := sdk.services.find(DOWNLOADS)) and (found := downloads.find(name)):
        folder = found
    else:
        raise UnavailableError(f"run `homeagent models pull {name}` to search by meaning")
    tokenizer = folder / "tokenizer.json"
    for file in (folder / sub / file for sub in ("", "onnx") for file in _MODEL_FILES):
        with contextlib.suppress(OSError):
            identity = f"{folder.name}:{file.stat().st_size}:{tokenizer.stat().st_size}"
            if name.startswith(("/", "~")):  # another model of the same size may be put there
                identity += f":{file.stat().st_mtime_ns}"
            return EmbeddingModel(identity, (str(file), str(tokenizer)))
    raise UnavailableError(f"{folder} needs a model.onnx and a tokenizer.json")
