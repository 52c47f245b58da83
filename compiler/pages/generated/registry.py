"""Every kind of generated page."""

from compiler.pages.changes.digest import DigestPages
from compiler.pages.generated.glossary import Glossary
from compiler.pages.generated.kind import PageKind
from compiler.pages.generated.people.channel_pages import ChannelPages, QuestionPages
from compiler.pages.generated.people.person_pages import PersonPages
from compiler.pages.written.area_pages import AreaPages

KINDS: list[type[PageKind]] = [PersonPages, ChannelPages, QuestionPages, DigestPages, Glossary, AreaPages]
