"""All calls to the chat model go through here. A build's replies are cached under a hash of their input."""

import hashlib
import json
import logging
import sys
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import replace
from functools import lru_cache, partial
from typing import Any, TypeVar

from inference.llm.budget import Meter, QuestionMeter
from inference.llm.chat import Chat
from inference.llm.client import THROTTLE_SECONDS
from inference.llm.deadline import SilenceLimit
from inference.llm.limits import limits_of
from inference.llm.prompts import Entry, Item, Prompt, T, batches, numbered, sizes
from inference.llm.tokens import IMAGE_TOKENS, Usage, estimate
from schema.errors import ModelError, ModelServerError, ModelUnavailableError, ReplyError, TokenCapError, TooLongError
from schema.logs import Loggable, Public
from schema.progress import SILENT, Progress
from schema.settings import Endpoint, Settings
from store.db.database import Store
from store.llm import llm_calls

Result = TypeVar("Result")
BATCH_TOKENS = 2400  # tokens of entries in one prompt
MAX_TRIES = 3  # failures after which a prompt must wait before its next try
MAX_FAILURES_IN_A_ROW = 3  # prompts in a row that the server may fail before compiling stops
log = logging.getLogger(__name__)


class Gateway:
    """Serves one build or one question.

    A build is limited by the daily budget, and waits long for a server. A question is limited by its caps. It neither
    reads nor stores replies and failures, so asking again always gets a new try.
    """

    def __init__(
        self, store: Store, *, compiling: bool, progress: Progress = SILENT, waited: float = 0, asker: str | None = None
    ) -> None:
        """`waited` is the seconds already lost to a silent endpoint. `asker` is the person's address or account."""
        writer, judge = store.settings.writer, store.settings.judge
        assert writer and judge, "no model is set"
        self.halted: ModelUnavailableError | None = None  # why no more calls are made
        self._store, self._compiling, self._progress = store, compiling, progress
        self._endpoints = {False: writer, True: judge}
        self._meter = Meter(store, budgeted=True) if compiling else QuestionMeter(store, asker)
        self._silence = SilenceLimit(store.settings.answer_timeout, waited=waited)
        self._streak = 0
        self._warned = threading.Event()
        self._interrupted = threading.Event()

    @property
    def prompt_tokens(self) -> int:
        """The estimated tokens that a prompt to the writer may have. It drops when the server finds one too long."""
        return limits_of(self._endpoints[False]).prompt_tokens

    @property
    def judge_prompt_tokens(self) -> int:
        return limits_of(self._endpoints[True]).prompt_tokens

    @property
    def tokens_left(self) -> int:
        """What the caps on the question and on its asker's day still allow. A build has neither."""
        return self._meter.tokens_left if isinstance(self._meter, QuestionMeter) else sys.maxsize

    @property
    def calls(self) -> int:
        """The billed calls so far, usable or not."""
        return self._meter.calls

    @property
    def tokens_used(self) -> int:
        return self._meter.tokens

    def fingerprint(self, *prompts: Prompt[Any]) -> str:
        """A hash that changes with these prompts and their models, and with the embedder that compares claims."""
        space = b"multilingual" if self._store.settings.multilingual else b""
        return hashlib.sha256(b"".join(self._digest(prompt, "") for prompt in prompts) + space).hexdigest()[:16]

    def knows(self, prompt: Prompt[Any], user: str) -> bool:
        """Whether the reply to this prompt is cached."""
        return bool(self._stored([self._digest(prompt, user)]))

    def ask(self, prompt: Prompt[T], user: str, parsed_texts: Iterable[int] = ()) -> T:
        """Returns the cached reply, or calls the model. A build must list all sources of `user` in `parsed_texts`."""
        digest = self._digest(prompt, user)
        stored = self._stored([digest])
        reply = prompt.shape.model_validate(stored[digest]) if stored else self._call(prompt, user)
        self._keep(prompt, digest, reply.model_dump(mode="json"), parsed_texts)
        return reply

    def recall(self, prompt: Prompt[Any], name: str) -> Any:
        """What was remembered under this name, or None."""
        digest = self._digest(prompt, f"\0{name}")
        return self._stored([digest]).get(digest)

    def remember(self, prompt: Prompt[Any], name: str, outcome: object, parsed_texts: Iterable[int]) -> None:
        """Stores one part of a reply by itself, so that it serves again when the other parts have changed."""
        self._keep(prompt, self._digest(prompt, f"\0{name}"), outcome, parsed_texts)

    def ask_each(
        self,
        prompt: Prompt[Any],
        entries: Sequence[Entry],
        header: str = "",
        *,
        max_tokens: int = BATCH_TOKENS,
        max_entries: int | None = None,
        otherwise: Mapping[str, Any] | None = None,
    ) -> list[Mapping[str, Any]]:
        """Asks about the entries in batches. Each entry's reply is cached alone, so another batch can reuse it.

        The prompt's shape is one list, whose members name their entry in `n`. An entry that the model leaves out is
        asked about again, unless `otherwise` says what leaving it out means.
        """
        digests = [self._entry_digest(prompt, header, entry) for entry in entries]
        known = self._stored(digests)
        for digest, entry in zip(digests, entries, strict=True):
            if digest in known:
                self._keep(prompt, digest, known[digest], entry.parsed_texts)
        unknown = list({d: entry for d, entry in zip(digests, entries, strict=True) if d not in known}.items())
        waiting = deque(batches(unknown, sizes(entry for _, entry in unknown), max_tokens, max_entries))
        while waiting:
            batch = waiting.popleft()
            user = f"{header}\n\n{numbered(entry for _, entry in batch)}".strip()
            halves = [batch[len(batch) // 2 :], batch[: len(batch) // 2]]
            if len(batch) > 1 and not self._fits(prompt, user):
                waiting.extendleft(halves)
                continue
            try:
                (listed,) = self._call(prompt, user).model_dump(mode="json").values()
            except TooLongError:
                if len(batch) == 1 or (len(batch) <= len(unknown) // 4 and self._fits(prompt, user)):
                    raise
                waiting.extendleft(halves)
                continue
            said = {given.pop("n"): given for given in listed}
            made_from = {parsed_text for _, entry in batch for parsed_text in entry.parsed_texts}
            for n, (digest, _) in enumerate(batch, 1):
                if (reply := said.get(n, otherwise)) is not None:
                    known[digest] = reply
                    self._keep(prompt, digest, reply, made_from)
            skipped = [pair for pair in batch if pair[0] not in known]
            if len(skipped) * 2 > len(batch):
                raise self._failed(
                    prompt, user, ReplyError(Public(f"The {prompt.step} step's reply left out most entries."))
                )
            waiting += [skipped] if skipped else []
        return [known[digest] for digest in digests]

    def knows_entry(self, prompt: Prompt[Any], entry: Entry, header: str = "") -> bool:
        """Whether `ask_each` has its reply to this entry cached."""
        return bool(self._stored([self._entry_digest(prompt, header, entry)]))

    def each(self, work: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[tuple[Item, Result | ModelError]]:
        """Runs `work` on several items at once. The caller's thread reads the items and gets the results in order."""

        def attempt(item: Item) -> Result | ModelError:
            try:
                return work(item)
            except ModelError as error:
                return error

        width = self._store.settings.llm_concurrency
        running: deque[tuple[Item, Future[Result | ModelError]]] = deque()
        pool = ThreadPoolExecutor(width)
        try:
            for item in items:
                running.append((item, pool.submit(attempt, item)))
                while running and (running[0][1].done() or len(running) >= 4 * width):
                    yield running[0][0], running.popleft()[1].result()
            while running:
                yield running[0][0], running.popleft()[1].result()
        except BaseException:
            self.halted = self.halted or ModelUnavailableError(Public("The work was interrupted."))
            self._interrupted.set()
            raise
        finally:
            pool.shutdown(cancel_futures=True)

    def _fits(self, prompt: Prompt[Any], user: str) -> bool:
        return estimate(prompt.system) + estimate(user) <= limits_of(self._endpoints[prompt.for_judge]).prompt_tokens

    def _call(self, prompt: Prompt[T], user: str) -> T:
        if self.halted:
            raise type(self.halted)(str(self.halted))
        if failure := self._recent_failure(prompt, user):
            reason = f"{failure.reason} It is not tried again before {failure.due:%H:%M} UTC."
            raise (TooLongError if failure.too_long else ReplyError)(reason)
        endpoint = self._endpoints[prompt.for_judge]
        tokens = estimate(prompt.system + user) + (IMAGE_TOKENS if prompt.image else 0)
        try:
            with self._meter.call(endpoint, prompt.step, tokens) as spent:
                reply = self._complete(endpoint, prompt, user, spent)
        except TokenCapError:  # a shorter prompt may still be allowed
            raise
        except ModelUnavailableError as error:
            self._streak += 1
            # One prompt that the server always fails on must not hold back all that come after it.
            if self._compiling and isinstance(error, ModelServerError) and self._streak < MAX_FAILURES_IN_A_ROW:
                raise self._failed(prompt, user, ReplyError(*error.args)) from None
            if self._compiling and not self.halted:
                log.info("The model is not called again in this compile.", extra={"error": error})
            self.halted = self.halted or error
            raise
        except ReplyError as error:
            raise self._failed(prompt, user, error) from None
        self._streak = 0
        return reply

    def _complete(self, endpoint: Endpoint, prompt: Prompt[T], user: str, spent: Callable[[Usage], None]) -> T:
        def complete(chat: Chat, abandoned: threading.Event) -> T:
            return chat.complete(
                prompt.system, user, prompt.shape, spent=spent, warn=self._warn, abandoned=abandoned, image=prompt.image
            )

        if self._compiling:
            return complete(_chat(endpoint, retries=3, throttle_seconds=THROTTLE_SECONDS), self._interrupted)
        # Raising the limit for a slow model would not help if each call still timed out before it.
        if (limit := self._store.settings.answer_timeout) > Settings.model_fields["answer_timeout"].default:
            endpoint = replace(endpoint, timeout=max(endpoint.timeout, limit))
        # The last third of the asker's time is left for the reply.
        chat = _chat(endpoint, retries=1, throttle_seconds=limit * 2 / 3)
        return self._silence.run(partial(complete, chat), f"{endpoint.model} at {endpoint.host}")

    def _recent_failure(self, prompt: Prompt[Any], user: str) -> llm_calls.PromptFailure | None:
        if not self._compiling:
            return None
        with self._store.pool.connection() as db:
            return llm_calls.recent_failure(db, self._attempt(prompt, user), min_tries=MAX_TRIES)

    def _failed(self, prompt: Prompt[Any], user: str, error: ReplyError) -> ReplyError:
        if self._compiling:
            with self._store.pool.connection() as db:
                too_long = isinstance(error, TooLongError)
                llm_calls.add_failure(db, self._attempt(prompt, user), str(error), too_long=too_long)
        return error

    def _warn(self, message: str) -> None:
        if not self._warned.is_set():
            self._warned.set()
            self._progress.announce(Loggable("Warning: %s", message))

    def _stored(self, digests: list[bytes]) -> dict[bytes, Any]:
        if not self._compiling:
            return {}
        with self._store.pool.connection() as db:
            return llm_calls.cached_replies(db, digests)

    def _keep(self, prompt: Prompt[Any], digest: bytes, reply: object, parsed_texts: Iterable[int]) -> None:
        if not self._compiling:
            return
        model = self._endpoints[prompt.for_judge].model
        with self._store.writing() as db:
            llm_calls.cache_reply(db, digest, reply, step=prompt.step, model=model, parsed_texts=parsed_texts)

    def _digest(self, prompt: Prompt[Any], user: str) -> bytes:
        model = self._endpoints[prompt.for_judge].model
        return hashlib.sha256(json.dumps([model, prompt.system, user]).encode() + prompt.image).digest()

    def _entry_digest(self, prompt: Prompt[Any], header: str, entry: Entry) -> bytes:
        return self._digest(prompt, f"{header}\0{entry.heading}\0{entry.text}")

    def _attempt(self, prompt: Prompt[Any], user: str) -> bytes:
        """The key of a failure. It includes the endpoint, since the prompt may succeed with other settings."""
        return hashlib.sha256(self._digest(prompt, user) + repr(self._endpoints[prompt.for_judge]).encode()).digest()


@lru_cache(maxsize=8)
def _chat(endpoint: Endpoint, retries: int, throttle_seconds: float) -> Chat:
    return Chat(endpoint, retries=retries, throttle_seconds=throttle_seconds)
