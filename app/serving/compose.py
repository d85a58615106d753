"""A Compose file for a store."""

from pathlib import Path
from typing import Any

import yaml

from eragraph.partition_server.store import is_remote, layout
from eragraph.shared.errors import StoreError, UsageError

_HEADING = "# Written by `eragraph compose`. Put your own changes in compose.override.yaml.\n"
_INSIDE = Path("/store")
_HTTP, _GRPC = 8640, 8641
# Taken from the shell that runs Compose, so that no key is written into the file.
_PASSED_ON = (
    *("TOKEN", "TOKEN_BUDGET", "EMBEDDER_URL", "EMBEDDER_KEY", "LLM", "LLM_URL", "LLM_KEY"),
    *("LLM_CONTEXT", "LLM_MAX_TOKENS", "LLM_EFFORT", "LLM_CONCURRENCY", "LLM_TIMEOUT", "LLM_ROUNDS"),
)
_HOST = "host.docker.internal"


def compose_file(store: str, image: str) -> str:
    if is_remote(store):
        raise UsageError("Compose mounts a folder. Serve a store in a bucket with the Helm chart, or `eragraph serve`.")
    folder = Path(store).expanduser().resolve()
    layout.read_store_settings(folder)
    periods = [period.name for period in layout.period_folders(folder)]
    if not periods:
        raise StoreError(f"{store} has no period to serve. Add one with `eragraph index PATH --store {store}`.")
    # Docker would make a missing folder itself, and give it to root.
    layout.state_folder(folder).mkdir(exist_ok=True)
    services = {"federator": _federator(folder, periods), **{_name(p): _partition(folder, p) for p in periods}}
    project = {
        "services": {name: _container(folder, image) | service for name, service in services.items()},
        "networks": {"periods": {"internal": True}},
    }
    return _HEADING + yaml.safe_dump(project, sort_keys=False, allow_unicode=True, width=120)


def _container(store: Path, image: str) -> dict[str, Any]:
    owner = store.stat()
    return {
        "image": _literal(image),
        "user": f"{owner.st_uid}:{owner.st_gid}",
        "read_only": True,
        "tmpfs": ["/tmp"],
        "cap_drop": ["ALL"],
        "security_opt": ["no-new-privileges:true"],
        "init": True,
        "restart": "unless-stopped",
        "stop_grace_period": "30s",
        # A server opens its port only once it has loaded.
        "healthcheck": {"test": ["CMD", "bash", "-c", f": < /dev/tcp/127.0.0.1/{_GRPC}"], "interval": "10s"},
    }


def _partition(store: Path, period: str) -> dict[str, Any]:
    inside = layout.period_folder(_INSIDE, period)
    return {
        "command": ["partition", "serve", inside.as_posix(), f"--listen=0.0.0.0:{_GRPC}", "--insecure"],
        "environment": ["ERAGRAPH_TOKEN"],
        "volumes": [_mount(layout.period_folder(store, period), inside)],
        "networks": ["periods"],
    }


def _federator(store: Path, periods: list[str]) -> dict[str, Any]:
    """It waits for no period: one that is not up is named in each answer."""
    state = layout.state_folder(_INSIDE)
    return {
        "command": [
            *("federator", "serve", f"--listen=0.0.0.0:{_GRPC}", f"--http=0.0.0.0:{_HTTP}", "--insecure"),
            *(f"--state={state.as_posix()}", f"--overrides={layout.overrides_file(_INSIDE).as_posix()}"),
            *(f"--partition={period}={_name(period)}:{_GRPC}" for period in periods),
        ],
        "environment": [*(f"ERAGRAPH_{name}" for name in _PASSED_ON), f"ERAGRAPH_LOOPBACK_HOST={_HOST}"],
        "extra_hosts": [f"{_HOST}:host-gateway"],
        "ports": [f"127.0.0.1:{port}:{port}" for port in (_HTTP, _GRPC)],
        # The whole folder, since a mounted file would go stale when a correction replaces it.
        "volumes": [_mount(store, _INSIDE), _mount(layout.state_folder(store), state, read_only=False)],
        "networks": ["default", "periods"],
    }


def _mount(source: Path, target: Path, read_only: bool = True) -> dict[str, object]:
    return {"type": "bind", "source": _literal(str(source)), "target": target.as_posix(), "read_only": read_only}


def _name(period: str) -> str:
    return f"period-{period.lower()}"


def _literal(text: str) -> str:
    """Compose expands `$NAME` in every value."""
    return text.replace("$", "$$")
