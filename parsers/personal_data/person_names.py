"""Tells a person's name from a job title, a place in a pay scale or a placeholder, without a model."""

import re

_WORD = r"(?:[^\W\d_a-zß-ÿ](?:[^\W\d_]|['’](?=[A-Z])|-(?=[A-Z]))*\.?)"
_PARTICLE = r"(?:van|von|de[lnr]?|d[aio]|dos|la|le|bin|al|ter)"
# Capitalised words in a row. Only `is_name` says whether they are a name.
NAME = rf"(?<![\w'’-]){_WORD}(?:,? (?:{_PARTICLE} ){{0,2}}{_WORD}){{0,3}}"

_FUNCTION_WORDS = re.compile(
    r"a|an|the|this|that|these|those|each|every|any|all|no|none|not|some|one|our|your|their|its|it|we|you|they|i|he|she"
    r"|his|her|my|who|what|which|there|here|and|or|but|so|if|when|as|at|in|on|of|for|from|to|by|with|per|after|before"
    r"|since|also|then|now|today|yesterday|currently|however|note|fyi|re|hi|hello|dear|yes|ok|n/?a|tb[acd]"
    r"|(?:any|every|some|no)(?:one|body|thing)|(?:mon|tues|wednes|thurs|fri|satur|sun)day"
    r"|january|february|march|july|september|october|november|december"
)
_COMMON_NOUNS = re.compile(
    r"(?:(?:employ|train|assign|retir)ee|(?:engine|manag|design|develop|offic|work|memb|research|writ|lead|own|recruit"
    r"|driv|teach|custom|us|partn|found|programm|test|cashi|clean|volunte|oth|newcom)er|(?:direct|contract|supervis"
    r"|administrat|coordinat|operat|edit|advis|seni|juni|vend|audit|profess|doct)or|(?:analy|speciali|scienti|strategi"
    r"|receptioni|generali)st|(?:assist|account|consult|applic)ant|(?:presid|ag|stud|pati|depend|departm|governm"
    r"|managem|paym|par)ent|(?:execu|representa)tive|technician|associate|architect|apprentice|intern|staff|principal"
    r"|chief|head|clerk|nurse|rep|hire|candidate|person|people|individual|colleague|spouse|child|team|company|agency"
    r"|office|group|unit|level|grade|band|step|tier|zone|range|scale|role|job|title|position|plan|policy|program|fund"
    r"|budget|project|product|sale|marketing|engineering|finance|support|operation|legal|design|service|total|subtotal"
    r"|average|median|minimum|maximum|min|max|mid|entry|base|annual|monthly|hourly|gross|net|salary|pay|payroll|bonus"
    r"|wage|rate|referral|signing|retention|holiday|overtime|standard|federal|state|name|first|last|full"
    r"|placeholder|vacant|vacancy|open|unknown|year|month|quarter|inc|llc|ltd|gmbh|corp|co|plc|ceo|cto|cfo|coo|vp|hr"
    r"|cost|saving|chef|cook|counsel|attorney|mechanic|electrician|guard|trainer|planner|buyer|controller|secretary|therapist|artist"
    r"|offer|letter|agreement|contract|payslip|compensation|benefit|guide|handbook|description|posting|overview|review"
    r"|[a-z]{0,3}[-.]?\d+|ii|iii|iv|x+)s?"
)
_CAPITALISED = re.compile(NAME)
_ADDRESS = re.compile(r"[\w.+-]+@[\w-]+\.[\w.-]+")


def is_name(text: str) -> bool:
    """Whether all of a short text, such as a cell, could be what a person is called."""
    if _ADDRESS.fullmatch(text):
        return True
    if len(text) > 60 or not _CAPITALISED.fullmatch(text):
        return False
    words = [word for word in re.findall(r"[^\s,.]+", text) if len(word) > 1]
    return bool(words) and not any(map(_is_ordinary, words)) and not (len(words) == 1 and words[0].isupper())


def is_full_name(text: str) -> bool:
    return " " in text and is_name(text)


def is_personal_title(title: str) -> bool:
    """Whether a title is a person's name. Unlike an English word, a first name is about as common in German."""
    from wordfreq import zipf_frequency  # slow to import

    first = title.partition(" ")[0]
    return is_full_name(title) and zipf_frequency(first, "en") - zipf_frequency(first, "de") < 1.1


def ends_in_name(text: str) -> bool:
    """Whether capitalised words end in a name. The first may only open the sentence, as in "Yesterday Ada"."""
    words = text.rpartition(", ")[2].split()
    while words and _FUNCTION_WORDS.fullmatch(words[0].lower()):
        if words.pop(0).lower() in ("a", "an", "the", "each", "every", "any", "our", "your"):
            return False
    return is_name(" ".join(words))


def _is_ordinary(word: str) -> bool:
    return bool(_FUNCTION_WORDS.fullmatch(word.lower()) or _COMMON_NOUNS.fullmatch(word.lower()))
