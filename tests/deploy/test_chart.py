import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from support.certificates import authority, issue
from support.commands import COMMAND
from support.kubernetes import control_plane
from support.quarters import MARGINS, QUARTERS, make_store
from support.servers import eventually

pytestmark = pytest.mark.slow

CHART = Path(__file__).parents[2] / "deploy" / "chart"
SECURE = {"tokenSecret": "token", "tlsSecret": "tls"}
BUILD = {"q4": {"claim": "documents", "args": ["/documents"]}}


def helm(*arguments, **values):
    return subprocess.run(
        ["helm", *arguments, CHART, "-f", "-"], input=json.dumps(values), capture_output=True, text=True
    )


def rendered(**values):
    done = helm("template", "era", "--namespace=test", **values)
    assert done.returncode == 0, done.stderr
    return {(item["kind"], item["metadata"]["name"]): item for item in yaml.safe_load_all(done.stdout) if item}


@pytest.mark.parametrize(
    ("values", "complaint"),
    [
        ({"security": SECURE}, "store.url"),
        ({"store": {"url": "s3://b/p"}}, "security.insecure"),
        ({"store": {"url": "s3://b/p"}, "security": SECURE, "periods": {"../x": {}}}, "is not a period"),
        ({"store": {"url": "s3://b/p"}, "security": SECURE, "federator": {"replicas": 2}}, "federator.claim"),
    ],
)
def test_missing_values_are_named(values, complaint):
    assert complaint in helm("template", "era", **values).stderr


def test_several_federators_share_one_state_volume():
    items = rendered(store={"url": "s3://b/p"}, security=SECURE, federator={"replicas": 2, "claim": "shared"})
    spec = items["StatefulSet", "era-federator"]["spec"]
    assert spec["replicas"] == 2 and "volumeClaimTemplates" not in spec
    assert {"name": "state", "persistentVolumeClaim": {"claimName": "shared"}} in spec["template"]["spec"]["volumes"]


@pytest.mark.parametrize(
    "values",
    [
        {"store": {"url": "s3://b/p", "secret": "s3"}, "security": SECURE},
        {"store": {"claim": "store"}, "security": {"insecure": True}},
    ],
)
def test_adding_a_period_replaces_no_pod(tmp_path, values):
    with control_plane(tmp_path) as cluster:

        def kubectl(*arguments):
            return subprocess.run(["kubectl", cluster, *arguments], capture_output=True, check=True).stdout

        def install(periods, pods):
            flags = "upgrade", "--install", "era", "--namespace=test", cluster
            done = helm(*flags, periods=periods, builds=BUILD, **values)
            assert done.returncode == 0, done.stderr
            eventually(lambda: len(json.loads(kubectl("-n", "test", "get", "pods", "-o", "json"))["items"]) == pods)
            found = json.loads(kubectl("-n", "test", "get", "pods,deployments,statefulsets,jobs", "-o", "json"))[
                "items"
            ]
            return {(item["metadata"]["uid"], item["metadata"].get("generation")) for item in found}

        kubectl("create", "namespace", "test")
        kubectl("label", "namespace", "test", "pod-security.kubernetes.io/enforce=restricted")
        before = install({"2024-Q1": {}, "2024-Q2": {"replicas": 2}}, pods=5)
        after = install({"2024-Q1": {}, "2024-Q2": {"replicas": 2}, "2024-Q3": {}}, pods=6)
        assert before < after and len(after - before) == 2


def test_the_rendered_commands_build_and_join_a_period(hosts, answer_once):
    volumes = {name: hosts.writable(name) for name in ("token", "tls", "federation", "state", "documents", "store")}
    make_store(volumes["store"], QUARTERS[:3])
    (volumes["documents"] / "norvik-2024-Q4.md").write_text("# Norvik\n\nOur operating margin was 14.9% at Norvik.\n")
    (volumes["token"] / "token").write_text("a-token")
    ca = authority(hosts.folder)
    for name, file in zip(("ca.crt", "tls.crt", "tls.key"), (ca, *issue(ca, "era", "DNS:*.test.svc")), strict=True):
        shutil.copy(file, volumes["tls"] / name)
    for name in volumes:
        hosts.writable(name)

    def container(item):
        (only,) = item["spec"]["template"]["spec"]["containers"]
        return only["args"], {m["mountPath"]: volumes[m["name"]] for m in only["volumeMounts"] if m["name"] != "tmp"}

    def apply(periods, known=()):
        items = rendered(store={"claim": "store"}, security=SECURE, periods={p: {} for p in periods}, builds=BUILD)
        for file, text in items["ConfigMap", "era-federator"]["data"].items():
            (volumes["federation"] / file).write_text(text)
        for (kind, name), item in items.items():
            if kind in ("Deployment", "StatefulSet") and (kind, name) not in known:
                hosts.start(f"{name}.test.svc", *container(item))
        return items

    client = "--server=era-federator.test.svc:8641", f"--tls-ca={ca}", f"--token-file={volumes['token'] / 'token'}"
    items = apply(QUARTERS[:3])
    assert answer_once(lambda answer: answer["status"] == "answered", *client)["coverage"]["not_indexed"] == ["2024-Q4"]
    assert "token" in hosts.run("client", [*COMMAND, "partitions", *client[:2]]).stderr
    probe = "import httpx, sys; httpx.get(sys.argv[1], verify=sys.argv[2]).raise_for_status()"
    ready = hosts.run("client", [sys.executable, "-c", probe, "https://era-federator.test.svc:8640/readyz", ca])
    assert ready.returncode == 0, ready.stderr

    arguments, mounts = container(next(item for (kind, _), item in items.items() if kind == "Job"))
    built = hosts.run("build", [*COMMAND, *arguments], mounts)
    assert built.returncode == 0, built.stderr
    apply(QUARTERS, known=items)
    whole = answer_once(lambda answer: answer["coverage"]["searched"] == list(QUARTERS), *client)
    assert all(margin in whole["answer"] for margin in MARGINS.values())
