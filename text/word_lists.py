"""English word lists behind the extractive rules."""


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


ARTICLES = _words("a an the")
DETERMINERS = ARTICLES | _words("our next last this each every first")
NEGATIONS = _words("no not never cannot nor none neither without")

FUNCTION_WORDS = (
    ARTICLES
    | NEGATIONS
    | _words(
        """about above after again against all also am among and another any anybody anyone anything are as at
        be because been before being below between both but by can could did do does doing down during each
        either else etc even ever every everyone everything few for from had has have having he her here hers
        him his how however i if in into is it its itself just let many may me might mine more most much must my
        of off on once only onto or other others our ours out over own per please same shall she should since
        so some somebody someone something such than that the their theirs them then there these they this
        those though through thus to too under unless until up upon us very via was we were what when whenever
        where whether which while who whom whose why will with within would yet you your yours yourself"""
    )
)

# Words that praise, hedge or point: they never begin or end a subject's name.
VAGUE_WORDS = _words(
    """able actual amazing awesome bad best better big bit bunch certain cool couple different easy entire
    excellent fantastic favorite first full fun get gets getting go goes going good got great hard hi hello hey
    huge idea interesting kind last like little long look looks lot lots lol made make makes neat need needs new
    next nice oh ok okay old one ones people perfect possible pretty quick real really right see simple small
    sort still stuff super sure thanks thing things think time today tomorrow tonight two three use used uses
    using want way well whole wow yeah yes yesterday haha btw fyi imo"""
)

PLEASANTRIES = _words("agreed brilliant cheers course folks glad guys ha love sounds ta thank thx welcome yep")
SMALL_TALK = _words("afternoon birthday bye coffee congrats congratulations happy lunch morning noted team weekend")

CALENDAR = _words(
    """monday tuesday wednesday thursday friday saturday sunday january february march april may june july
    august september october november december jan feb mar apr jun jul aug sep sept oct nov dec am pm utc
    mondays tuesdays wednesdays thursdays fridays saturdays sundays day days week weeks weekend month months
    year years morning afternoon evening night"""
)

# Words for the form of a document. What is left of a title without them is its subject.
FORM_WORDS = _words(
    """about basics checklist charter brief doc docs documentation faq faqs guide guidelines guidance handbook
    how howto info information intro introduction manual notes overview plan playbook policies policy procedure
    procedures process program programme project runbook scheme spec using"""
)

# A title made only of these says nothing about its subject.
GENERIC_WORDS = _words(
    """about action agenda appendix asked background contact contents copy default doc document draft faq faqs
    final frequently general getting home index info information intro introduction items links main
    meeting minutes misc new next notes of other overview page presentation purpose questions random readme
    resources sheet slide slides started steps summary table the tips todo untitled welcome"""
)
# Channels for nothing to do with work, and those for everything.
SOCIAL_CHANNELS = _words("banter fun lounge memes offtopic pets random social watercooler")
OPEN_CHANNELS = SOCIAL_CHANNELS | _words("all announcements chat company")
# Of the generic words, the ones that stand for their whole folder.
FRONT_PAGES = _words("about home index intro introduction main overview readme welcome")

ABBREVIATIONS = _words("approx dept dr e.g ex fig i.e inc jr mr mrs ms no prof sec sr st u.s vs")

NUMBER_WORDS = {
    word: str(number)
    for number, word in enumerate(
        ["two", "three", "four", "five", "six", "seven", "eight", "nine", "ten", "eleven", "twelve"], start=2
    )
}
