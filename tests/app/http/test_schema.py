"""Generated requests, well and badly formed, against the server's own description of itself."""

import subprocess
import sys

import pytest

from support.commands import TIMEOUT

CHECKS = "not_a_server_error,status_code_conformance,content_type_conformance,response_schema_conformance"


@pytest.mark.slow
def test_schemathesis_finds_no_server_error(plain, tmp_path):
    command = [sys.executable, "-c", "from schemathesis.cli import schemathesis; schemathesis()", "run"]
    options = ["--checks", CHECKS, "--max-examples", "50", "--seed", "1", "--request-timeout", "60"]
    done = subprocess.run(
        [*command, f"{plain.http}/openapi.json", *options],
        cwd=tmp_path,
        capture_output=True,
        text=True,
        timeout=TIMEOUT,
    )
    assert done.returncode == 0, done.stdout + done.stderr
