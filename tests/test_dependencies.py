"""The lock file agrees with pyproject.toml, and the ranges declared there are true."""

import os
import subprocess
import tomllib
import venv
from itertools import chain
from pathlib import Path

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

ROOT = Path(__file__).parents[1]
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
EXTRAS = PROJECT["optional-dependencies"]
RUNTIME = [Requirement(line) for line in chain(PROJECT["dependencies"], EXTRAS["s3"], EXTRAS["ocr"])]
TOOLS = "pytest", "hypothesis", "httpx", "openpyxl", "python-pptx", "reportlab", "xlsxwriter", "xlwt"
TESTS = "tests/ingest", "tests/shared/model", "tests/shared/embedding", "tests/federator/research"


def locked():
    """A line that names an index is no requirement, and so raises."""
    pins = map(Requirement, (ROOT / "requirements.lock").read_text().splitlines())
    return {canonicalize_name(pin.name): only.version for pin in pins for [only] in [pin.specifier]}


def test_every_declared_dependency_is_locked_within_its_range():
    versions = locked()
    for wanted in map(Requirement, chain(PROJECT["dependencies"], *EXTRAS.values())):
        version = versions.get(canonicalize_name(wanted.name))
        assert version and version in wanted.specifier, f"Run `make lock` for {wanted}."


def test_the_lock_allows_any_build_of_a_version():
    assert not [version for version in locked().values() if "+" in version]


def floor(requirement):
    [least] = (part.version for part in requirement.specifier if part.operator == ">=")
    return f"{requirement.name}=={least}"


@pytest.mark.slow
@pytest.mark.parametrize("version_of", [floor, str], ids=["floors", "newest"])
def test_readers_and_models_work_at_both_ends_of_the_ranges(tmp_path, version_of):
    venv.create(tmp_path, with_pip=True)
    python, versions = tmp_path / "bin" / "python", locked()
    unlocked = {name: value for name, value in os.environ.items() if not name.endswith("_CONSTRAINT")}

    def run(*arguments):
        done = subprocess.run([python, "-m", *arguments], cwd=ROOT, env=unlocked, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout[-6_000:] + done.stderr[-1_000:]

    # torch has no range of ours, and is held so that a CPU build can serve.
    held = [f"{name}=={versions[name]}" for name in ("torch", *TOOLS)]
    run("pip", "install", "--no-compile", *held, *map(version_of, RUNTIME), "--editable", ".")
    run("pytest", "-q", "-p", "no:cacheprovider", *TESTS)
