"""The recipes of `staykate build`."""

import logging
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from spacy.language import Language

from ..errors import InputError
from ..formats import LabelMap, write_records
from ..types import Record
from .assemble import COMPONENT, LLMSettings, add_examples, empty_pipeline, k_static
from .saving import check_replaceable, save_pipeline
from .select import Selection, how_to_review, select_sentences, unused_path
from .train import TaggerSettings, train_tagger

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Plan:
    """All that a recipe may use. `labels` maps the labels to find to their definitions."""

    pool: Sequence[Record]
    out: Path
    static: Sequence[Record] = ()
    unlabelled: Iterable[Record] | None = None
    labels: Mapping[str, str] = field(default_factory=dict)
    llm: LLMSettings = LLMSettings()
    tagger: TaggerSettings = TaggerSettings()
    selection: Selection = Selection()


def build(recipe: str, plan: Plan) -> None:
    check_replaceable(plan.out)
    save_pipeline(RECIPES[recipe](plan), plan.out)


def only_labels(records: Sequence[Record], labels: Mapping[str, str]) -> list[Record]:
    """The records with the spans that are to be learnt. No `labels` means all."""
    present = {span.label for record in records for span in record.spans or ()}
    if labels and present.isdisjoint(labels):
        raise InputError(
            f"The pool has no example of {', '.join(labels)}. "
            f"Its labels are: {', '.join(sorted(present)) or 'none'}."
        )
    if labels and (others := sorted(present - set(labels))):
        logger.warning("Not in the label definitions, so not learnt: %s", ", ".join(others))
    return list(map(LabelMap(tuple(labels)).apply, records))


def _tagger(plan: Plan) -> Language:
    return train_tagger(only_labels([*plan.pool, *plan.static], plan.labels), plan.tagger)


def _llm(plan: Plan) -> Language:
    nlp = empty_pipeline(plan.llm)
    # A model that cannot be found should show now, not after the training or at the first text.
    nlp.get_pipe(COMPONENT).runner.backend.prompt_limit()  # type: ignore[attr-defined]
    add_examples(nlp, plan.pool, plan.static, plan.labels)
    if plan.static or not k_static(nlp):
        return nlp
    if plan.unlabelled is None:
        logger.info("The pipeline has no static examples. Pass --unlabelled to have some chosen.")
        return nlp
    selection = replace(plan.selection, k=k_static(nlp))
    if chosen := select_sentences(_tagger(plan), plan.unlabelled, selection, plan.pool):
        path = unused_path(plan.out.with_name(f"{plan.out.name}-static.jsonl"))
        write_records(chosen, path)
        logger.warning("%s", how_to_review(path, "--static"))
    return nlp


RECIPES: dict[str, Callable[[Plan], Language]] = {"llm": _llm, "tagger": _tagger}
