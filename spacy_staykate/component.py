"""`staykate_ner`: our task and runner inside spacy-llm's wrapper."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

from spacy.language import Language
from spacy.tokens import Doc
from spacy.vocab import Vocab
from spacy_llm.cache import BatchCache
from spacy_llm.pipeline.llm import LLMWrapper

from .backends.runner import Runner
from .tasks.ner import NERTask
from .types import Prompt, Record


class StaykateNER(LLMWrapper):
    """Finds entities with an LLM. `initialize` is the task's."""

    def __init__(self, vocab: Vocab, name: str, task: NERTask, runner: Runner) -> None:
        # Without a path this cache does nothing. It confuses texts that have the same words.
        no_cache = BatchCache(path=None, batch_size=1, max_batches_in_mem=1)
        parts: dict[str, Any] = {"task": task, "model": runner, "cache": no_cache}
        super().__init__(name, vocab=vocab, save_io=False, **parts)
        self.name, self.runner, self._ner_task = name, runner, task
        task.on_new_examples = getattr(runner.backend, "forget_examples", None)

    @property
    def labels(self) -> tuple[str, ...]:
        return self._ner_task.labels

    @property
    def examples(self) -> list[Record]:
        """The pool and the static examples."""
        return self._ner_task.registry.pool + self._ner_task.registry.static

    def prompts(self, docs: Iterable[Doc]) -> list[Prompt]:
        """What the model would be asked about these Docs."""
        return [prompt for own in self._ner_task.generate_prompts(docs) for prompt in own]

    def _process_docs(self, docs: list[Doc]) -> list[Doc]:
        # The wrapper's own version copies extensions onto new Docs. Ours are the same Docs, and
        # it would run every getter that the user has registered.
        questions = self._ner_task.questions(docs)
        responses = self.runner([[p for q in own for p in q.prompts]] for own in questions)
        return list(self._ner_task.parse_responses(docs, responses, questions))


@dataclass
class DocMaker:
    """Makes Docs as they would reach the component `name`, or just tokenized."""

    nlp: Language
    name: str
    run_earlier_components: bool

    def __call__(self, texts: list[str]) -> Iterator[Doc]:
        docs: Iterator[Doc] = map(self.nlp.make_doc, texts)
        for name, component in self.nlp.components if self.run_earlier_components else ():
            if name == self.name:
                break
            if not isinstance(component, LLMWrapper):
                docs = map(component, docs)
        return docs
