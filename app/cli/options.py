"""The flags that several commands share, and how a variable or `eragraph.yaml` may stand for one."""

import os
from collections.abc import Callable, Collection
from contextlib import AbstractAsyncContextManager
from dataclasses import dataclass
from functools import reduce, wraps
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import click
from click.core import ParameterSource

from eragraph.cli.output import warn
from eragraph.settings_file import SECTIONS, FoundSettings, read_yaml, translate
from eragraph.shared.api.queries import Parameter, Scope, pairs, parameters
from eragraph.shared.errors import UsageError
from eragraph.shared.model.settings import Model
from eragraph.shared.rpc.security import MAX_TOKEN_CHARACTERS, Security

if TYPE_CHECKING:
    from eragraph.client import Client
    from eragraph.shared.api.federator import FederatorApi

Command = TypeVar("Command", bound=Callable[..., Any])


class Setting(click.Option):
    """`--llm-url` is also `ERAGRAPH_LLM_URL`, and `llm_url` in the settings file."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.key = max(self.opts, key=len).lstrip("-").replace("-", "_")
        self.envvar = _variable(self.key)

    def consume_value(self, ctx: click.Context, opts: Any) -> Any:
        saved = ctx.find_object(dict) or {}
        if saved.get(self.key) is not None:
            ctx.default_map = {**(ctx.default_map or {}), str(self.name): self._as_typed(saved[self.key])}
        value, source = super().consume_value(ctx, opts)
        if source is ParameterSource.DEFAULT_MAP and isinstance(saved, FoundSettings):
            saved.check(
                self.key, lambda key: any(map(_is_text, (opts.get(key), os.getenv(_variable(key)), saved.get(key))))
            )
        return value, source

    def _as_typed(self, value: object) -> object:
        """A YAML value as it would have been typed, so that one conversion checks both."""
        values = [str(item) for item in (value if isinstance(value, list) else [value])]
        return values if self.multiple else ",".join(values)


def _variable(key: str) -> str:
    return f"ERAGRAPH_{key.upper()}"


def _is_text(value: object) -> bool:
    return isinstance(value, str) and bool(value)


def setting(*names: str, **attributes: Any) -> Callable[[Command], Command]:
    """Like `click.option`, for a value that a user may want to set once."""
    return click.option(*names, cls=Setting, **attributes)


def read_settings_file() -> dict[str, object]:
    named = os.environ.get("ERAGRAPH_SETTINGS")
    path = Path(named or "eragraph.yaml")
    if not named and not path.is_file():
        return {}
    saved = read_yaml(path)
    # GraphRAG's own settings file may stand in for ours. Its other sections, such as `llm`, are not our flags.
    if any(section in saved for section in SECTIONS):
        saved = translate(saved, path) | {key: value for key, value in saved.items() if not isinstance(value, dict)}
    return saved if named else FoundSettings(path, saved)


Decorator = Callable[[Callable[..., Any]], Callable[..., Any]]

json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON alone.")
store_option = setting("--store", required=True, metavar="DIR", help="The store: a folder, or s3://BUCKET/PREFIX.")
embedder_url_option = setting("--embedder-url", metavar="URL", help="The server of an openai:MODEL embedder.")


def stacked(*options: Decorator) -> Decorator:
    """As if they were written one above the other."""
    return lambda command: reduce(lambda decorated, option: option(decorated), reversed(options), command)


def query_options(kind: type[Scope], skip: Collection[str] = (), settings: Collection[str] = ()) -> Decorator:
    """Add an argument or a flag for each field of a query. The command receives them by the fields' names."""
    fields = (own for own in parameters(kind) if own.name not in skip)
    return stacked(*(_query_option(own, setting if own.name in settings else click.option) for own in fields))


def _query_option(parameter: Parameter, option: Callable[..., Decorator]) -> Decorator:
    name, argument, several = parameter.name, parameter.argument, parameter.is_list or parameter.is_mapping
    if not argument.flag:
        metavar = f"{argument.metavar}..." if several else None
        return click.argument(name, nargs=-1 if several else 1, required=parameter.required, metavar=metavar)
    if parameter.value_type is bool:
        return option(argument.flag, name, is_flag=True, help=argument.description)
    return option(
        argument.flag,
        name,
        type=click.Choice(argument.choices) if argument.choices else parameter.value_type,
        multiple=several,
        callback=(lambda _context, _option, texts: pairs(texts)) if parameter.is_mapping else None,
        default=() if several else parameter.default,
        show_default=bool(parameter.default),
        metavar=argument.metavar or None,
        help=argument.description,
    )


def option_group(name: str, gather: Callable[..., object], **options: Decorator) -> Decorator:
    """Add `options` to a command, which receives `gather(**their values)` as the argument `name`."""

    def decorate(command: Callable[..., Any]) -> Callable[..., Any]:
        @wraps(command)
        def run(*args: Any, **values: Any) -> Any:
            gathered = gather(**{key: values.pop(key) for key in options})
            return command(*args, **values, **{name: gathered})

        return stacked(*options.values())(run)

    return decorate


def _model(llm: str | None, llm_context: int, llm_effort: str | None, **others: Any) -> Model | None:
    named = {name.removeprefix("llm_"): value for name, value in others.items()}
    key = os.environ.get("ERAGRAPH_LLM_KEY")
    return Model(llm, api_key=key, context_tokens=llm_context, reasoning_effort=llm_effort, **named) if llm else None


_DEFAULT = Model("")
_POSITIVE = click.IntRange(min=1)

model_options = option_group(
    "model",
    _model,
    llm=setting("--llm", metavar="MODEL", help="A language model. Without one, none is called."),
    llm_url=setting("--llm-url", metavar="URL", help="Its OpenAI-compatible server. The key is ERAGRAPH_LLM_KEY."),
    token_budget=setting("--token-budget", type=_POSITIVE, metavar="N", help="The most tokens to spend."),
    llm_concurrency=setting(
        "--llm-concurrency", type=_POSITIVE, default=_DEFAULT.concurrency, metavar="N", help="Model calls at once."
    ),
    llm_timeout=setting(
        "--llm-timeout",
        type=click.FloatRange(min=0, min_open=True),
        default=_DEFAULT.timeout,
        metavar="SECONDS",
        help="How long to wait for a reply.",
    ),
    llm_context=setting(
        "--llm-context",
        type=click.IntRange(min=512),
        default=_DEFAULT.context_tokens,
        metavar="TOKENS",
        help="The model's context length.",
    ),
    llm_max_tokens=setting(
        "--llm-max-tokens", type=_POSITIVE, metavar="TOKENS", help="The longest reply, reasoning included."
    ),
    llm_effort=setting("--llm-effort", metavar="LEVEL", help="How hard a reasoning model thinks, such as low."),
    llm_rounds=setting(
        "--llm-rounds",
        type=click.IntRange(0, 100),
        default=_DEFAULT.rounds,
        metavar="N",
        help="The most rounds of research for a question. With 0, the model answers in one pass.",
    ),
    prompts=setting(
        "--prompts",
        type=click.Path(exists=True, file_okay=False, path_type=Path),
        help="A folder of prompts that replace the built-in ones.",
    ),
    judge_alignments=setting(
        "--judge-alignments", is_flag=True, help="Ask the model whether doubtful pairs of names are one thing."
    ),
)


_FILE = click.Path(exists=True, dir_okay=False, path_type=Path)


def _security(token_file: Path | None, tls_cert: Path | None, **others: Any) -> Security:
    # A token is never a flag, since other users can read a command line.
    token = os.environ.get("ERAGRAPH_TOKEN") or None
    if token_file:
        with token_file.open(encoding="utf-8-sig", errors="replace") as file:
            token = file.read(2 * MAX_TOKEN_CHARACTERS)
    named = {name.removeprefix("tls_"): value for name, value in others.items()}
    return Security(token and token.strip(), tls_cert, **named)


_BOTH = {
    "token_file": setting("--token-file", type=_FILE, help="Holds the bearer token. Or set ERAGRAPH_TOKEN."),
    "tls_cert": setting("--tls-cert", type=_FILE, help="This process's own certificate."),
    "tls_key": setting("--tls-key", type=_FILE, help="The key of that certificate."),
    "insecure": setting("--insecure", is_flag=True, help="Trust the network: go beyond loopback without TLS."),
}
_CLIENT = {
    "tls": setting("--tls", is_flag=True, help="Connect with TLS, trusting the public authorities."),
    "tls_ca": setting("--tls-ca", type=_FILE, help="Connect with TLS, trusting this authority."),
}
_SERVER = {
    "tls_client_ca": setting("--tls-client-ca", type=_FILE, help="Accept only clients that this authority signed."),
}

client_security_options = option_group("security", _security, **_CLIENT, **_BOTH)
server_security_options = option_group("security", _security, **_BOTH, **_SERVER)
federator_security_options = option_group("security", _security, **_CLIENT, **_BOTH, **_SERVER)


_STRENGTH = (ParameterSource.DEFAULT_MAP, ParameterSource.ENVIRONMENT, ParameterSource.COMMANDLINE)


@dataclass(frozen=True, slots=True)
class Destination:
    """Has either a store or a server."""

    store: str
    server: str
    embedder_url: str | None
    security: Security

    def open(self, model: Model | None = None) -> "Client":
        from eragraph.client import Client, OpenFederator

        return Client(OpenFederator(self.federator(model)))

    def federator(self, model: Model | None = None) -> AbstractAsyncContextManager["FederatorApi"]:
        if self.store:
            from eragraph.client import embedded_federator

            return embedded_federator(self.store, model, self.embedder_url)
        from eragraph.client import remote_federator

        if model and click.get_current_context().get_parameter_source("llm") is ParameterSource.COMMANDLINE:
            warn("--llm is not used with --server: a federator answers with the model that it was started with.")
        return remote_federator(self.server, self.security)


def _target(store: str | None, server: str | None, embedder_url: str | None, security: Security) -> Destination:
    if store and server:
        # A flag outranks a variable, and that the settings file, even when they name different kinds of target.
        context = click.get_current_context()
        ranks = [_STRENGTH.index(context.get_parameter_source(name)) for name in ("store", "server")]
        if ranks[0] == ranks[1]:
            raise UsageError("Give either --store or --server, not both.")
        store, server = (store, None) if ranks[0] > ranks[1] else (None, server)
    if not (store or server):
        raise UsageError("Say what to ask: --store DIR, or --server HOST:PORT.")
    return Destination(store or "", server or "", embedder_url, security)


target_options = option_group(
    "target",
    _target,
    store=setting("--store", metavar="DIR", help="A store to read in this process: a folder, or s3://BUCKET/PREFIX."),
    server=setting("--server", metavar="HOST:PORT", help="A running federator's gRPC address."),
    embedder_url=embedder_url_option,
    security=client_security_options,
)
