"""All research tools, by name."""

from answers.tools import changes, find, listing, open_source, query_table, read_page, search
from answers.tools.tool import Tool

TOOLS: dict[str, Tool] = {
    module.TOOL.name: module.TOOL for module in (search, read_page, open_source, find, listing, changes, query_table)
}
