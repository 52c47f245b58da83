"""Asks each configured model for one tiny reply. A list of models would not show that the key may use them."""

from pydantic import BaseModel

from inference.llm import image_check
from inference.llm.chat import Chat
from inference.remote_embedder import RemoteEmbedder
from inference.remote_reranker import RemoteReranker
from schema.errors import ModelError
from schema.settings import Endpoint, Settings
from services.doctor.findings import FindingStream, failure, ok

GREETING = 'Reply with this JSON and nothing else: {"ready": true}'


class Readiness(BaseModel):
    ready: bool


def answer(settings: Settings) -> FindingStream:
    if not settings.endpoints:
        yield ok("No language model is set, so pages and answers quote, and no text is sent anywhere.")
    for endpoint in settings.endpoints:
        try:
            if endpoint == settings.embedder:
                RemoteEmbedder(endpoint, retries=0).embed_all([GREETING], spent=_ignore)
            elif endpoint == settings.reranker:
                RemoteReranker(endpoint).scores("Are you ready?", [GREETING], spent=_ignore)
            else:
                Chat(endpoint, retries=0).complete(GREETING, "Are you ready?", Readiness, spent=_ignore, warn=_ignore)
        except ModelError as error:
            yield failure("A test call failed.", str(error))
        else:
            yield ok(f"{endpoint.model} at {endpoint.host} answers.")
            if settings.llm_images and endpoint == settings.writer:
                yield from _sees_images(endpoint)


def _sees_images(endpoint: Endpoint) -> FindingStream:
    test, chat = image_check.prompt(), Chat(endpoint, retries=0)
    try:
        chat.complete(test.system, image_check.REQUEST, test.shape, spent=_ignore, warn=_ignore, image=test.image)
    except ModelError as error:
        yield failure(f"{image_check.FAULT} {error}", image_check.REMEDY)
    else:
        yield ok(f"{endpoint.model} read a test picture. The pictures in documents are sent to it unredacted.")


def _ignore(_: object) -> None:
    """Recording the cost would change the database."""
