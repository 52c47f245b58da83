"""The answering model's instructions, with the tools described from their own definitions."""

from functools import cache
from typing import Any

from answers.agent.reply_schemas import Step
from answers.tools.registry import TOOLS
from answers.tools.tool import Tool
from compiler.verify import calculations, cited_text
from inference.llm.prompts import Prompt, prompt

MAX_CALLS = 4  # in one step


@cache
def research() -> Prompt[Step]:
    return prompt(
        __package__,
        "answer",
        Step,
        max_calls=str(MAX_CALLS),
        tools="\n".join(map(_described, TOOLS.values())),
        format=cited_text.GUIDE,
        calculations=calculations.GUIDE,
    )


def _described(tool: Tool) -> str:
    schema = tool.arguments.model_json_schema()
    return f"- {tool.name} {_outline(schema, schema.get('$defs', {}))}: {tool.description}"


def _outline(schema: dict[str, Any], definitions: dict[str, Any]) -> str:
    """A JSON schema in few tokens. Not every server shows the reply's schema to its model."""
    if "$ref" in schema:
        return _outline(definitions[schema["$ref"].rpartition("/")[2]], definitions)
    if "anyOf" in schema:
        return "|".join(_outline(option, definitions) for option in schema["anyOf"] if option.get("type") != "null")
    if "enum" in schema:
        return "|".join(map(str, schema["enum"]))
    if "items" in schema:
        return f"[{_outline(schema['items'], definitions)}]"
    if "properties" not in schema:
        return str(schema.get("format", schema.get("type", "")).replace("string", "text"))
    fields = (
        f"{name}{'' if name in schema.get('required', ()) else '?'}: {_outline(field, definitions)}"
        + (f" ({field['description'].rstrip('.')})" if "description" in field else "")
        for name, field in schema["properties"].items()
    )
    return "{" + ", ".join(fields) + "}"
