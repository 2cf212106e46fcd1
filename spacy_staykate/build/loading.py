"""Opening pipelines and configs, with errors that name the cause."""

from collections.abc import Iterator
from configparser import Error as ConfigSyntaxError
from contextlib import contextmanager
from pathlib import Path

import spacy
from catalogue import RegistryError
from spacy.language import Language
from thinc.api import ConfigValidationError

from ..errors import ConfigError, InputError, StaykateError, damaged

CONFIGS = Path(__file__).parent.parent / "configs"


def config_path(name: str | Path) -> Path:
    """A config file, or one of those that ship with the package."""
    for path in (Path(name), CONFIGS / name, CONFIGS / f"{name}.cfg"):
        if path.is_file():
            return path
    shipped = ", ".join(sorted(path.stem for path in CONFIGS.glob("*.cfg")))
    raise ConfigError(f"There is no config '{name}'. Give a file, or one of: {shipped}.")


@contextmanager
def reading_config(where: str | Path) -> Iterator[None]:
    try:
        yield
    except (ConfigValidationError, ConfigSyntaxError, RegistryError) as error:
        raise ConfigError(f"The config of {where} cannot be used: {str(error).strip()}") from error


def import_code(path: Path | None) -> None:
    """Run the user's file, which registers functions that a pipeline names."""
    if path:
        if path.suffix != ".py" or not path.is_file():
            raise ConfigError(f"--code {path} is not a Python file.")
        spacy.util.import_file("staykate_user_code", path)


def load_pipeline(name: str | Path) -> Language:
    """A saved pipeline's folder, or an installed package."""
    if not (Path(name) / "config.cfg").is_file() and not spacy.util.is_package(str(name)):
        raise InputError(
            f"{name} is not a pipeline: it is no folder with a config.cfg, and no installed "
            "package. `staykate build` makes one."
        )
    try:
        with reading_config(name):
            return spacy.load(name)
    except StaykateError:
        raise
    except (ValueError, OSError, KeyError, TypeError, EOFError) as error:
        cause = next(iter(str(error).splitlines()), type(error).__name__)
        if cause.startswith("[E002]"):
            raise ConfigError(f"{name} needs code that is not installed. {cause}") from error
        raise damaged(str(name), cause) from error
