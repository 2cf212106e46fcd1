"""Loading the encoder from safetensors alone. spacy-transformers would also unpickle."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import PurePath
from types import SimpleNamespace
from typing import Any

import srsly

from .. import hub


def load_pretrained(layer: Any) -> None:
    """Give a spacy-transformers layer the encoder that it names, unless it has one."""
    from spacy_transformers.layers.transformer_model import huggingface_from_pretrained
    from transformers import AutoModel

    if layer.attrs["has_transformer"]:
        return
    name, settings = (
        layer.attrs["name"],
        (layer._init_tokenizer_config, layer._init_transformer_config),
    )
    loader = SimpleNamespace(
        from_pretrained=partial(AutoModel.from_pretrained, use_safetensors=True)
    )
    with hub.loading(name, "encoder"):
        parts = huggingface_from_pretrained(name, *settings, model_cls=loader)
    layer.attrs["set_transformer"](layer, parts)


@contextmanager
def only_plain_data(layer: Any) -> Iterator[None]:
    """While a saved layer is read, refuse pickles, code, and files outside its scratch folder."""
    shim = layer.layers[0].shims[0]
    read = shim.from_bytes

    def checked(data: bytes) -> Any:
        saved = srsly.msgpack_loads(data)
        if saved["config"]:
            files = saved["tokenizer"]
            if (
                saved["state"].startswith(b"PK")
                or files.get("kwargs", {}).get("trust_remote_code")
                or any(PurePath(name).name != name for name in files)
            ):
                raise ValueError("The saved encoder holds more than weights and a tokenizer.")
        return read(data)

    shim.from_bytes = checked
    try:
        yield
    finally:
        del shim.from_bytes
