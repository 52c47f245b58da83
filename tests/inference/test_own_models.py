import json
import shutil

import numpy as np
import pytest

from inference import calibration, embedder, reranker
from inference.local.inventory import named, needed
from inference.local.own_model import OwnModel
from schema.errors import BibleError
from schema.progress import SILENT
from schema.settings import Settings
from services import downloads
from tests.support.installation import write

QUESTION, TEXTS = "When is lunch?", ["Lunch is served at noon.", "The dock is painted blue."]


@pytest.fixture
def folder(tmp_path):
    """Lays a default model out as an exported one, with these configuration files."""

    def make(kind, configs=None):
        model = next(model for model in needed(Settings()) if model.kind == kind)
        graph, tokenizer = model.provide(Settings().cache, SILENT)
        files = {name: json.dumps(config) for name, config in (configs or {}).items()}
        made = write(tmp_path / f"{kind}{len(list(tmp_path.iterdir()))}", {"config.json": "{}", **files})
        (made / "model.onnx").symlink_to(graph)
        shutil.copy(tokenizer, made / "tokenizer.json")
        return str(made)

    return make


def test_the_stored_scale_is_that_of_the_default_models():
    logits = calibration.sample_scores(reranker.load(Settings()).scores)
    assert np.quantile(logits, calibration.QUANTILES) == pytest.approx(calibration.DEFAULT_LOGITS, abs=0.5)
    model = embedder.load(Settings())
    cosines = calibration.sample_scores(lambda query, texts: np.array(model.embed_all(texts)) @ model.embed(query))
    stored = calibration.DEFAULT_COSINE_MEAN, calibration.DEFAULT_COSINE_SPREAD
    assert (cosines.mean(), cosines.std()) == pytest.approx(stored, abs=0.01)


@pytest.mark.parametrize("scaled", [lambda x: 1 / (1 + np.exp(-x)), lambda x: 40 + x / 3])
def test_probabilities_and_shifted_logits_are_mapped_back(scaled):
    scale = calibration.LogitScale(scaled(calibration.sample_scores(reranker.load(Settings()).scores)))
    logits = np.array([-11, -6, 0, 4, 9])
    assert scale(scaled(logits)) == pytest.approx(logits, abs=0.6)
    beyond = scale(scaled(np.array([-14, -13, 12, 13])))
    assert beyond == sorted(set(beyond))


def test_pooling_prefixes_and_length_come_from_the_models_files(folder, tmp_path):
    configs = {
        "1_Pooling/config.json": {"pooling_mode_cls_token": True, "pooling_mode_mean_tokens": False},
        "config_sentence_transformers.json": {"prompts": {"query": "query: ", "passage": "passage: "}},
        "sentence_bert_config.json": {"max_seq_length": 32},
    }
    path = folder("encoder", configs)
    own, network = embedder.load(Settings(onnx_embedder=path, cache=tmp_path)), OwnModel(path, tmp_path).network(SILENT)

    def direction(vector):
        return pytest.approx(np.array(vector) / np.linalg.norm(vector), abs=1e-5)

    assert own.embed("lunch")[:-1] == direction(network.run("passage: lunch")[0])
    asked = np.array(own.embed_query("lunch")[:-1])
    assert asked / np.linalg.norm(asked) == direction(network.run("query: lunch")[0])
    assert own.embed("word " * 40) == own.embed("word " * 40 + "lunch")
    # The first token's cosines are all high, and are spread like the default's.
    products = calibration.sample_scores(lambda query, texts: np.array(own.embed_all(texts)) @ own.embed_query(query))
    assert products.mean() == pytest.approx(calibration.DEFAULT_COSINE_MEAN, abs=0.01)
    assert own.name != embedder.name(Settings(onnx_embedder=folder("encoder")))


def test_questions_are_compared_on_the_default_scale(folder, tmp_path):
    own = embedder.load(Settings(onnx_embedder=folder("encoder"), cache=tmp_path))
    questions = ["When is payday?", "What day do we get paid?", "Where can visitors park?"]
    own_scores, default_scores = (
        local.similarities(local.embed_question(questions[0]), np.array([*map(local.embed_question, questions)]))
        for local in (own, embedder.load(Settings()))
    )
    assert own_scores == pytest.approx(default_scores, abs=0.02)


def test_search_and_answers_use_both_models(bible, folder, tmp_path):
    docs = {"it.md": "# Laptops\n\nThe service desk replaces a broken laptop.\n", "food.md": f"# Lunch\n\n{TEXTS[0]}\n"}
    bible.build(write(tmp_path / "docs", docs))
    own = bible.using(onnx_embedder=folder("encoder"), onnx_reranker=folder("classifier"))
    own.build()
    assert bible.sql("SELECT 1 FROM embeddings WHERE model = %s", [embedder.name(own.settings)])
    assert own.search("my computer died")[0]["sources"][0]["path"] == "it.md"
    assert "noon" in own.ask(QUESTION)["answer"]
    assert not own.ask("Who audits the pension fund?")["answered"]
    assert [model.kind for model in needed(own.settings)] == ["pointer"]


def test_an_unusable_model_is_refused_with_the_cause(folder, tmp_path):
    dense = folder("encoder", {"modules.json": [{"type": "sentence_transformers.models.Dense"}]})
    damaged = str(write(tmp_path / "damaged", {"model.onnx": "no graph", "tokenizer.json": "{}"}))
    for module, path, cause in [
        (embedder, str(tmp_path / "missing"), "does not exist"),
        (embedder, str(tmp_path), "needs tokenizer.json"),
        (embedder, damaged, "does not run"),
        (embedder, dense, "needs more than mean"),
        (embedder, folder("classifier"), "does not rank answers"),
        (reranker, folder("encoder"), "Name a cross-encoder"),
    ]:
        with pytest.raises(BibleError, match=cause):
            module.load(Settings(onnx_embedder=path, onnx_reranker=path, cache=tmp_path))


def test_a_downloaded_model_travels_in_a_bundle(folder, tmp_path, monkeypatch):
    exported = folder("classifier")
    monkeypatch.setattr(OwnModel, "_download", lambda model, _: shutil.copytree(exported, model.folder))
    settings = Settings(onnx_embedder=folder("encoder"), onnx_reranker="acme/ranker", qa_model=False, cache=tmp_path)
    downloads.pack(settings, [], tmp_path / "bundle", SILENT)
    downloads.unpack(settings, [], tmp_path / "bundle", SILENT)
    assert all(model.graph for model in named(settings))
    near, far = reranker.load(settings).scores(QUESTION, TEXTS)
    assert near > 0 > far
