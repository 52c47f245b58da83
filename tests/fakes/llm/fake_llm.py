"""A stand-in for a chat model: it answers the product's prompts by fixed rules, from what each prompt holds.

It makes a claim of every sentence, about the names in it, and approves of everything. Tests override one
step at a time to play a model that lies or fails.
"""

import re

from compiler.link import conflicts_and_duplicates
from compiler.verify.judge import CONTROL
from text import sentences
from text.words import terms

NAME = re.compile(r"(?<![\w@#])[A-Z][A-Za-z]+(?: [A-Z][A-Za-z]+)*")


def entries(prompt):
    """The numbered entries of a prompt, each with its indented lines."""
    return {int(n): text for n, text in re.findall(r"(?m)^\[(\d+)\] (.*(?:\n  .*)*)", prompt)}


def claim(text, quote=None, about=(), section=None, **fields):
    """For `FakeLlm.readings`. It cites the lines that hold its quotes, or else its text."""
    quotes = [quote or text] if not isinstance(quote, list) else quote
    return {"text": text, "quotes": quotes, "about": [{"subject": s, "section": section} for s in about], **fields}


def lines(prompt):
    """The numbered sentences of a document or a conversation."""
    found = re.findall(r"[\[<](\d+)[\]>] (.*?)(?= [\[<]\d+[\]>] |$)", prompt, re.MULTILINE)
    return {int(n): text for n, text in found}


def pairs(prompt):
    """The entries of a linking prompt, each as its heading and its text."""
    found, heading = {}, ""
    for title, n, text in re.findall(r"(?m)^## (.*)|^\[(\d+)\] (.*(?:\n  .*)*)", prompt):
        heading = title or heading
        found |= {int(n): f"{heading}\n{text}"} if n else {}
    return found


def page_claims(prompt):
    """The claims of a writing prompt that still hold, without their notes and speakers."""
    said = {n: text for n, text in entries(prompt).items() if not re.match(r"\((replaced|ended|disputed)", text)}
    return {n: re.sub(r"^(\(.*?\) )?(- |[A-Z]\w+( [A-Z]\w+)?: )?", "", text) for n, text in said.items()}


def subject(name, type="topic", **fields):
    return {"name": name, "type": type, **fields}


def answer(markdown, **fields):
    return {"action": "answer", "text": markdown, **fields}


def cite(prompt, *texts):
    """The marks of the first evidence that holds each of these texts."""
    return "".join(f"[{next(n for n, entry in entries(prompt).items() if text in entry)}]" for text in texts)


def answering(markdown, **fields):
    """A model that gives this answer, in which «words» stand for the mark of the evidence that holds them."""
    return lambda prompt: answer(re.sub("«(.*?)»", lambda words: cite(prompt, words[1]), markdown), **fields)


def calling(**tools):
    return {"action": "research", "calls": [{"tool": name, "arguments": given} for name, given in tools.items()]}


def in_turn(*steps):
    """A model that takes these steps, and repeats the last. Each is a reply, or a function of the prompt."""
    waiting = list(steps)

    def step(prompt):
        reply = waiting.pop(0) if waiting[1:] else waiting[0]
        return reply(prompt) if callable(reply) else reply

    return step


def verdicts(prompt, decide):
    """`decide` gives an entry's verdict, or that and a reason. The judge's control is always refused."""
    decided = {n: "unsupported" if CONTROL.text in text else decide(text) for n, text in entries(prompt).items()}
    pairs = {n: (said, "") if isinstance(said, str) else said for n, said in decided.items()}
    return {"verdicts": [{"n": n, "verdict": verdict, "reason": reason} for n, (verdict, reason) in pairs.items()]}


def approve_all(prompt):
    """The reply of a judge that does not read."""
    return {"verdicts": [{"n": n, "verdict": "supported"} for n in entries(prompt)]}


def repairs(prompt, rewrite):
    """`rewrite` gives an entry's new text, or None, or the fields of its repair."""
    rewritten = {n: rewrite(text) for n, text in entries(prompt).items()}
    return {"repairs": [{"n": n} | (new if isinstance(new, dict) else {"text": new}) for n, new in rewritten.items()]}


class FakeLlm:
    """`readings` maps a text in a source to the reply, for tests that need a particular one."""

    def __init__(self):
        self.readings = {}

    def __call__(self, request):
        return getattr(self, request.shape.lower())(request.user)

    def documentreading(self, prompt):
        reply = self._cited(prompt, self.reading(prompt))
        return reply | {"facts": reply["claims"]}

    def chatreading(self, prompt):
        return {
            "conversations": [self._cited(text, self.reading(text)) | {"n": n} for n, text in entries(prompt).items()]
        }

    def _cited(self, prompt, reply):
        def holding(quotes):
            return [n for n, line in lines(prompt).items() if any(q in line or line in q for q in quotes)]

        return reply | {"claims": [one | {"lines": holding(one["quotes"])} for one in reply["claims"]]}

    def reading(self, prompt):
        for text, reply in self.readings.items():
            if text in prompt:
                return reply
        title = re.match(r"Document: (.*)", prompt)
        names, claims = [title[1]] if title else [], []
        for text in lines(prompt).values():
            if len(terms(text)) >= 2 and not sentences.is_question(text) and not text.startswith("(link preview)"):
                about = [name for name in NAME.findall(text) if terms(name) and name.split()[0] != "The"][:2]
                about = [name for name in about if name != "Correction"]
                names += about
                claims.append(claim(self.reword(text), text, about, changes=text.startswith("Correction")))
        return {"subjects": [subject(name) for name in dict.fromkeys(names)], "claims": claims}

    def reword(self, text):
        """Enough of a change that nothing passes as a copy."""
        return text.removeprefix("Correction: ").rstrip(".!") + ", it is said."

    def judgement(self, prompt):
        return verdicts(prompt, lambda _: "supported")

    def repairs(self, prompt):
        return repairs(prompt, lambda _: None)

    def linking(self, prompt):
        def decide(text):
            return self.same_subject(text) if text.startswith("Subjects") else self.compare(text)

        return {"verdicts": [{"n": n, "verdict": decide(text)} for n, text in pairs(prompt).items()]}

    def same_subject(self, pair):
        return "same" if len(set(re.findall(r"[AB]: (.*?) \(", pair))) == 1 else "different"

    def compare(self, pair):
        """It says `replaces` of any conflict. That holds only if the later one was read as a change."""
        first, second = re.findall(r"(?m)^(?:Statement:|\(earlier\)|\(later\)) (.*) \(", pair)
        return "replaces" if conflicts_and_duplicates.conflict(first, second) else "unrelated"

    def wordings(self, prompt):
        """Each passage with its last figure replaced by the last one in its messages."""

        def rewrite(entry):
            passage, _, *messages = entry.removeprefix("Passage: ").split("\n  ")
            figures = re.findall(r"\d+", " ".join(message.partition(": ")[2] for message in messages))
            return re.sub(r"\d+(?=\D*$)", figures[-1], passage) if figures else None

        return {"wordings": [{"n": n, "text": rewrite(entry)} for n, entry in entries(prompt).items()]}

    def writing(self, prompt):
        first, *rest = [f"Indeed: {text} [{n}]" for n, text in page_claims(prompt).items()] or [""]
        return {"lead": first, "body": "## Details\n" + "\n\n".join(rest)}

    def step(self, prompt):
        asked = set(terms(re.search(r"(?m)^Question: (.*)", prompt)[1]))
        found = {n: text for n, text in entries(prompt).items() if not sentences.is_question(text)}
        best = max(found, key=lambda n: len(asked & set(terms(found[n]))), default=None)
        if best is None or len(asked & set(terms(found[best]))) < min(2, len(asked)):
            return {"action": "not_found"}
        return answer(f"{found[best].removeprefix('(superseded) ')} [{best}]")
