import unicodedata

from store.acl import access
from store.search.ranking import PassageRanker
from tests.support.installation import write
from text import multilingual_terms
from text.words import terms

DOCS = {
    "de": "Die Kündigungsfristen für Verträge sind mit Herrn Müller in der Hauptstraße zu klären.",
    "fr": "Les employés doivent déclarer l'été leurs congés annuels et la main-d'œuvre à l'équipe.",
    "es": "Las vacaciones del año se solicitan a la dirección con quince días de anticipación.",
    "zh": "员工每年享有二十天带薪年假，需要交税。",
    "ja": "経費の精算はサーバーで毎月末までに申請してください。",
    "ko": "출장비는 귀국 후 일주일 안에 정산해야 합니다.",
    "en": "The kiln fires at 900 degrees, and the office closes at six.",
}
QUERIES = {
    "de": "Kündigungsfristen Kundigungsfristen Kuendigungsfrist Vertrag VERTRÄGEN Mueller Muller Hauptstrasse",
    "fr": "employés employes employée conges congé annuel ete oeuvre equipe " + unicodedata.normalize("NFD", "équipe"),
    "es": "dirección direccion direcciones vacación ano año dias solicitar",
    "zh": "年假 带薪年假 税 员工",
    "ja": "経費 精算 サーバー ｻｰﾊﾞｰ 申請する",
    "ko": "출장비 정산 귀국은 일주일",
}


def test_keywords_alone_find_each_language_with_and_without_accents(bible, tmp_path):
    bible.build(write(tmp_path / "docs", {f"{n}.txt": text for n, text in enumerate(DOCS.values())}))
    texts = {row["id"]: row["record"]["pieces"][0]["quote"] for row in bible.sql("TABLE passages")}
    with bible.store.reading() as db:
        ranker = PassageRanker(db=db, reader=access.reader(db, None), team=None)

        def found(query):
            words = ranker.weigh(terms(query), multilingual_terms.variants(query))
            return [texts[passage] for passage in ranker.by_keywords(words, 5)]

        asked = [(language, query) for language, queries in QUERIES.items() for query in queries.split()]
        assert [query for language, query in asked if found(query) != [DOCS[language]]] == []


def test_one_setting_lets_a_question_find_its_answer_in_another_language(bible, tmp_path):
    bible.build(write(tmp_path / "docs", {f"{n}.txt": text for n, text in enumerate(DOCS.values())}))
    multilingual = bible.using(multilingual=True)
    multilingual.build()
    asked = {"How many days of paid leave do employees get?": "zh", "Bei wie viel Grad brennt der Ofen?": "en"}
    for question, language in asked.items():
        assert DOCS[language] in multilingual.search(question)[0]["text"]
    assert "900" in multilingual.ask("At how many degrees does the kiln fire?")["answer"]
