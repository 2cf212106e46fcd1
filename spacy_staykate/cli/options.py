"""The options that several commands share, and the settings that they become."""

import argparse
import math
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from ..build.assemble import LLMSettings
    from ..build.select import Selection
    from ..build.train import TaggerSettings


def count(text: str, least: int = 0) -> int:
    if not text.isdecimal() or int(text) < least:
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number of {least} or more")
    return int(text)


def _lambda(text: str) -> float | None:
    if text == "auto":
        return None
    try:
        if math.isfinite(value := float(text)):
            return value
    except ValueError:
        pass
    raise argparse.ArgumentTypeError(f"'{text}' is neither a number nor auto")


def add_llm_options(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("the LLM")
    for flag, metavar, summary in (
        ("--model", "NAME", "a Hugging Face chat model or its folder (default: SmolLM2-1.7B)"),
        ("--base-url", "URL", "an OpenAI-compatible server that runs --model"),
        ("--embedder", "NAME", "a Hugging Face encoder, or tfidf (default: all-MiniLM-L6-v2)"),
        ("--domain", "TEXT", 'the field that the model is an expert in, such as "biomedical"'),
        ("--config", "F", "a config file, or ner, ner_paper or ner_local_server (default: ner)"),
    ):
        group.add_argument(flag, metavar=metavar, help=summary)
    group.add_argument("--k-static", type=count, metavar="N", help="static examples (default: 2)")
    group.add_argument("--k-dynamic", type=count, metavar="N", help="nearest ones (default: 6)")


def add_tagger_options(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("the tagger")
    group.add_argument("--encoder", metavar="NAME", help="its encoder (default: roberta-base)")
    group.add_argument("--steps", type=count, metavar="N", help="updates (default: ten epochs)")
    group.add_argument(
        "--tagger-config", metavar="F", help="a file, or tagger or tagger_paper (default: tagger)"
    )


def add_selection_options(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("choosing sentences")
    group.add_argument(
        "--lambda",
        dest="lambda_",
        type=_lambda,
        metavar="X",
        help="aim X deviations above the mean entropy (default: auto; 1 if entities are sparse)",
    )
    group.add_argument(
        "--sample",
        type=count,
        default=2000,
        metavar="N",
        help="score N random unlabelled sentences; 0 for all (default: 2000)",
    )
    group.add_argument("--seed", type=count, default=0, help="for all that is random (default: 0)")


def llm_settings(args: argparse.Namespace) -> "LLMSettings":
    from ..build.assemble import LLMSettings

    return LLMSettings(
        config=args.config or "ner",
        model=args.model,
        base_url=args.base_url,
        embedder=args.embedder,
        domain=args.domain,
        k_static=args.k_static,
        k_dynamic=args.k_dynamic,
    )


def tagger_settings(args: argparse.Namespace) -> "TaggerSettings":
    from ..build.train import TaggerSettings

    return TaggerSettings(args.tagger_config or "tagger", args.encoder, args.steps, args.seed)


def selection(args: argparse.Namespace, k: int = 2, strategy: str = "static") -> "Selection":
    from ..build.select import Selection

    return Selection(k, args.lambda_, strategy, args.sample, args.seed)
