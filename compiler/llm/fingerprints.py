"""Tells whether stored readings and prose were made under the present models, prompts and conventions."""

from typing import Any

from compiler.verify.judge import Judgement
from inference.llm.gateway import Gateway
from inference.llm.prompts import Prompt, prompt


def fingerprint(gateway: Gateway, writing: Prompt[Any]) -> str:
    """Changes with the writer's prompt and with either model, but not with the judge's prompt.

    Version 0.1.0 hashed its judge's prompt too. That text is kept, and never sent, so that what 0.1.0 made still
    matches and an upgrade pays for nothing again.
    """
    return gateway.fingerprint(writing, prompt(__package__, "judge_0_1_0", Judgement, for_judge=True))
