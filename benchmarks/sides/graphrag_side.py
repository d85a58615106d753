"""GraphRAG's defaults, with company and quarter before each chunk. Its search engines are made once, and kept."""

import asyncio
import json
import os
import tracemalloc

import pandas as pd
from graphrag.api import build_index
from graphrag.config.embeddings import entity_description_embedding
from graphrag.config.models.graph_rag_config import GraphRagConfig
from graphrag.query import factory, indexer_adapters
from graphrag.utils.api import get_embedding_store
from job import ACTION, DIMENSIONS, FOLDER, GLOBAL, INDEX, JOB, LOCAL, OVERVIEWS, QUESTIONS, RETRIEVE, URL, timed, title

LEVEL, FORM = 2, "Multiple Paragraphs"
SERVER = {"model_provider": "openai", "api_key": "none", "api_base": URL}

os.chdir(FOLDER)
(FOLDER / "input").mkdir(exist_ok=True)
config = GraphRagConfig(
    completion_models={"default_completion_model": {**SERVER, "model": "gpt-4o"}},
    embedding_models={"default_embedding_model": {**SERVER, "model": "text-embedding-3-small"}},
    input={"type": "json", "title_column": "title"},
    chunking={"prepend_metadata": ["title"]},
    output_storage={"base_dir": str(INDEX)},
    vector_store={"db_uri": str(INDEX / "lancedb"), "vector_size": DIMENSIONS},
)


async def build() -> None:
    # It traces its memory unasked, which makes a build many times slower.
    tracemalloc.start = lambda: None
    rows = [{"title": title(row), "text": row["text"]} for row in JOB["items"]]
    (FOLDER / "input" / f"{ACTION}.json").write_text(json.dumps(rows))
    with timed(ACTION):
        results = await build_index(config, is_update_run=ACTION == "add")
    assert not any(result.error for result in results), [result.error for result in results]


async def ask() -> None:
    def table(name: str) -> pd.DataFrame:
        return pd.read_parquet(INDEX / f"{name}.parquet")

    communities, reports = table("communities"), table("community_reports")
    shared = {
        "config": config,
        "response_type": FORM,
        "reports": indexer_adapters.read_indexer_reports(reports, communities, LEVEL),
        "entities": indexer_adapters.read_indexer_entities(table("entities"), communities, LEVEL),
    }
    local = factory.get_local_search_engine(
        **shared,
        text_units=indexer_adapters.read_indexer_text_units(table("text_units")),
        relationships=indexer_adapters.read_indexer_relationships(table("relationships")),
        covariates={"claims": []},
        description_embedding_store=get_embedding_store(config.vector_store, entity_description_embedding),
    )
    whole = factory.get_global_search_engine(
        **shared, communities=indexer_adapters.read_indexer_communities(communities, reports)
    )
    for question in QUESTIONS:
        with timed(RETRIEVE):
            local.context_builder.build_context(query=question, **local.context_builder_params)
    for kind, engine, questions in ((LOCAL, local, QUESTIONS), (GLOBAL, whole, OVERVIEWS)):
        for question in questions:
            with timed(kind):
                result = await engine.search(question)
            assert result.response


asyncio.run(ask() if ACTION == "ask" else build())
