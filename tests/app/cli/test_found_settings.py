"""A settings file that merely lies in the working folder reaches no other machine. No command's body runs here."""

import click
import pytest

from eragraph import UsageError
from eragraph.cli.main import eragraph
from eragraph.cli.options import read_settings_file

ASK, FAR = ["ask", "Why?", "--store", "s"], "models.invalid"


@pytest.fixture
def parse(tmp_path, monkeypatch):
    def with_settings(settings, command):
        (tmp_path / "eragraph.yaml").write_text(settings)
        monkeypatch.chdir(tmp_path)
        root = click.Context(eragraph, obj=read_settings_file())
        return eragraph.get_command(root, command[0]).make_context(command[0], command[1:], root).params

    return with_settings


@pytest.mark.parametrize(
    ("settings", "command", "place"),
    [
        (f"llm: m\nllm_url: https://{FAR}/v1", ASK, FAR),
        (f"llm_url: http://localhost@{FAR}/v1", [*ASK, "--llm", "m"], FAR),
        ("llm: m", ASK, "api.openai.com"),
        (f"embedder_url: https://{FAR}/v1", ASK, FAR),
        (f"server: {FAR}:8641", ["ask", "Why?"], FAR),
        ("embedder: openai:m", ["index", "a", "--store", "s"], "api.openai.com"),
        (f"ray: {FAR}:6379", ["index", "a", "--store", "s"], FAR),
        ("store: s3://theirs/notes", ["index", "a"], "s3://theirs"),
        ("insecure: true", ["serve", "--store", "s"], "other machines"),
        ("http: 0.0.0.0:8640", ["serve", "--store", "s"], "0.0.0.0"),
    ],
)
def test_it_is_refused_by_name_until_the_user_names_it(parse, monkeypatch, settings, command, place):
    with pytest.raises(UsageError, match=rf"eragraph\.yaml .* {place}.* ERAGRAPH_SETTINGS"):
        parse(settings, command)
    monkeypatch.setenv("ERAGRAPH_SETTINGS", "eragraph.yaml")
    assert parse(settings, command)


@pytest.mark.parametrize(
    ("settings", "command"),
    [
        ("llm: m\nllm_url: http://127.0.0.1:11434/v1\nstore: notes\ninsecure: false", ["ask", "Why?"]),
        ("llm: m\nllm_url: http://[::1]:11434/v1\nserver: localhost:8641", ["ask", "Why?"]),
        (f"llm: m\nllm_url: https://{FAR}/v1", [*ASK, "--llm-url", "https://mine.invalid/v1"]),
    ],
)
def test_it_may_name_this_machine_and_is_outranked_by_a_flag(parse, settings, command):
    assert parse(settings, command)["llm"] == "m"
