"""All research tools, by name."""

from answers.tools import open_source, search
from answers.tools.tool import Tool

TOOLS: dict[str, Tool] = {tool.name: tool for tool in (search.TOOL, open_source.TOOL)}
