"""The JSON that an answering model must reply with. Nothing in it is trusted."""

import operator
from functools import reduce
from typing import TYPE_CHECKING, Any, Literal

from pydantic import BaseModel, create_model

from answers.tools.registry import TOOLS

if TYPE_CHECKING:
    ToolCall = Any
else:
    # One model for each tool, which adds the tool's name to its arguments.
    ToolCall = reduce(
        operator.or_,
        (
            create_model(f"Call_{name}", tool=(Literal[name], ...), arguments=(tool.arguments, ...))
            for name, tool in TOOLS.items()
        ),
    )


class Step(BaseModel):
    question: str = ""
    plan: str = ""
    action: Literal["research", "answer", "clarify", "not_found"]
    calls: list[ToolCall] = []
    keep: list[int] = []
    text: str = ""
    disputed: bool = False
    people: list[str] = []
