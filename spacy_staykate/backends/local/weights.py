"""Loading a chat model's weights in the form that this hardware multiplies fastest."""

import hashlib
from pathlib import Path
from typing import Any

import torch

from ... import hardware, hub
from .packed import is_plain_transformer


def load_weights(name: str, device: torch.device, dtype: torch.dtype) -> Any:
    from transformers import AutoModelForCausalLM

    hardware.prepare_process()
    with hub.loading(name, "model"):
        model = AutoModelForCausalLM.from_pretrained(
            name, dtype=dtype, use_safetensors=True, trust_remote_code=False
        )
    model.to(device).eval().requires_grad_(False)
    if getattr(model.config.get_text_config(), "attn_logit_softcapping", None):
        model.set_attn_implementation("eager")  # the default leaves the cap out
    # Other architectures may read their layers' weights directly.
    layers = getattr(model.get_decoder(), "layers", None)
    if hardware.can_pack(device, dtype) and is_plain_transformer(model) and layers is not None:
        hardware.pack_linear_layers(layers)
        # The rest is still mapped from the weights' file, and would keep all of it in memory.
        for parameter in model.parameters():
            parameter.data = parameter.data.clone()
    return model


def revision(name: str, config: Any) -> str | None:
    """What changes when the weights do: the hub's commit, or the sizes and dates of the files."""
    if not Path(name).is_dir():
        return getattr(config, "_commit_hash", None)
    stats = [(file.name, file.stat()) for file in sorted(Path(name).iterdir()) if file.is_file()]
    listing = [(file_name, stat.st_size, stat.st_mtime_ns) for file_name, stat in stats]
    return hashlib.sha256(repr(listing).encode()).hexdigest()
