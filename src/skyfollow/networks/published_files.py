"""The tensors of another project's checkpoint, read without running any code from it."""

import pickle
import re
import warnings
from collections import OrderedDict
from pathlib import Path
from typing import Any, BinaryIO

import torch
from torch import Tensor

STREAM_MARK = b"\x8a\x0a" + (0x1950A86A20F9469CFC6C).to_bytes(10, "little") + b"."  # after the pickle's protocol
NUMBERS = ("numpy.dtype", "numpy.core.multiarray.scalar", "numpy._core.multiarray.scalar")


class _Skipped:
    """Stands in for the NumPy numbers that a training snapshot keeps beside its weights, as its learning rate."""

    def __init__(self, *arguments: Any) -> None:
        pass

    def __setstate__(self, state: Any) -> None:
        pass


def _view(storage: Tensor, offset: int, shape: tuple[int, ...], strides: tuple[int, ...], *_: Any) -> Tensor:
    return Tensor.as_strided(storage, shape, strides, offset)  # it refuses to reach beyond the storage


_KINDS = {"Float": torch.float32, "Double": torch.float64, "Half": torch.float16, "BFloat16": torch.bfloat16}
_KINDS |= {"Long": torch.int64, "Int": torch.int32, "Short": torch.int16, "Char": torch.int8}
_KINDS |= {"Byte": torch.uint8, "Bool": torch.bool}
_ALLOWED: dict[str, Any] = {
    **{f"torch.{name}Storage": kind for name, kind in _KINDS.items()},
    **dict.fromkeys([*NUMBERS, "_codecs.encode", "__builtin__.set", "torch.device", "torch.Size"], _Skipped),
    "collections.OrderedDict": OrderedDict,
    "collections.Counter": dict,
    "torch._utils._rebuild_tensor_v2": _view,
    "torch._utils._rebuild_parameter": lambda tensor, *_: tensor,
}


class _StreamPart(pickle.Unpickler):
    """One pickle of the stream. Its tensors are views of `storages`, whose bytes come later in the file."""

    def __init__(self, file: BinaryIO, room: int) -> None:
        super().__init__(file, encoding="latin1")  # Python 2 wrote bytes as text
        self.room, self.storages = room, dict[str, Tensor]()

    def find_class(self, module: str, name: str) -> Any:
        if f"{module}.{name}" not in _ALLOWED:
            raise pickle.UnpicklingError(f"GLOBAL {module}.{name}")  # as PyTorch words it
        return _ALLOWED[f"{module}.{name}"]

    def persistent_load(self, reference: Any) -> Tensor:
        _, kind, key, _device, count, window = reference
        if key not in self.storages:
            self.room -= count * kind.itemsize
            if self.room < 0:
                raise EOFError
            self.storages[key] = torch.zeros(count, dtype=kind)
        if window is not None:
            raise pickle.UnpicklingError("a view of a storage, from before PyTorch 0.4.1")
        return self.storages[key]


def _load_stream(file: BinaryIO, size: int) -> Any:
    """The format from before PyTorch 1.6, which the published files have and its restricted loader no longer reads.

    Five pickles (mark, version, system, content, the storages' order), then each storage's length and bytes.
    """
    parts = [(part := _StreamPart(file, size), part.load()) for _ in range(5)]
    (reader, content), (_, order) = parts[3:]
    for key in order:
        storage = reader.storages.pop(key)
        count, into = int.from_bytes(file.read(8), "little"), storage.view(torch.uint8).numpy()
        if count != len(storage) or file.readinto(into) != len(into):  # type: ignore[attr-defined]
            raise EOFError
    if reader.storages:
        raise EOFError
    return content


def _load(path: Path, file: BinaryIO) -> Any:
    is_stream = STREAM_MARK in file.read(32)
    file.seek(0)
    if is_stream:
        return _load_stream(file, path.stat().st_size)
    stand_ins: list[Any] = [(_Skipped, name) for name in NUMBERS]
    with torch.serialization.safe_globals(stand_ins), warnings.catch_warnings():
        warnings.simplefilter("ignore")  # of pickle protocols
        return torch.load(file, map_location="cpu", weights_only=True)


def read_tensors(path: Path) -> dict[str, Tensor]:
    """A checkpoint's weights by name. Only tensors and containers are built."""
    with path.open("rb") as file:
        try:
            content = _load(path, file)
        except Exception as error:  # arbitrary bytes fail in arbitrary ways
            if isinstance(error, pickle.UnpicklingError) and (call := re.search(r"GLOBAL (\S+)", str(error))):
                raise ValueError(f"{path} is refused: loading it would run code ({call[1]})") from None
            raise ValueError(f"{path} is not a PyTorch checkpoint, or is damaged") from None
    content = content.get("state_dict", content) if isinstance(content, dict) else None
    if not isinstance(content, dict):
        raise ValueError(f"{path} holds no state dict")
    return {str(name).removeprefix("module."): value for name, value in content.items() if isinstance(value, Tensor)}
