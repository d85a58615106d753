"""eragraph takes its vectors from the stand-in too, so that the same time is left out for every tool."""

import json
from importlib import import_module

from job import ACTION, FOLDER, GLOBAL, INDEX, JOB, LOCAL, OVERVIEWS, QUESTIONS, RETRIEVE, URL, timed

from eragraph import Model, index, open_store

# The peers import all that they need at the start, and so off the clock.
for module in ("eragraph.shared.model.endpoint", "eragraph.partition_server.indexing.pipeline"):
    import_module(module)

model = Model("stand-in", URL)
if ACTION == "ask":
    with open_store(INDEX, embedder_url=URL) as client:
        for question in QUESTIONS:
            with timed(RETRIEVE):
                found = client.search(question)
            assert found.evidence
    for kind, questions in ((LOCAL, QUESTIONS), (GLOBAL, OVERVIEWS)):
        with open_store(INDEX, model=model, embedder_url=URL) as client:
            for question in questions:
                with timed(kind):
                    answer = client.ask(question)
                assert not answer.warnings and (answer.mode == "global") == (kind == GLOBAL), answer
else:
    (source := FOLDER / f"{ACTION}.jsonl").write_text("".join(json.dumps(row) + "\n" for row in JOB["items"]))
    with timed(ACTION):
        index(source, INDEX, extractor=JOB["extractor"], model=model, embedder="openai:stand-in", embedder_url=URL)
