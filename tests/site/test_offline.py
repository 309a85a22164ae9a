"""With no internet: nothing needs it, and nothing tries to reach it."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

from inference.networks.default_model import install_default
from tests.conftest import skip_or_fail
from tests.server import environment

ROOT = Path(__file__).parents[2]


def test_a_whole_case_in_a_namespace_that_has_only_loopback(tmp_path):
    unshare = ["unshare", "--net", *["--map-root-user"] * bool(os.geteuid())]
    if not shutil.which("unshare") or subprocess.run([*unshare, "true"]).returncode:
        skip_or_fail("This user may not make a network namespace")
    install_default(None)
    inner = ["-m", "pytest", "tests/site/offline.py", "-q", f"--basetemp={tmp_path / 'inner'}"]
    inner += ["-p", "no:cacheprovider", "-p", "no:schemathesis"]
    options = {"env": environment(tmp_path), "cwd": ROOT, "capture_output": True, "text": True}
    result = subprocess.run([*unshare, sys.executable, *inner], **options)
    assert result.returncode == 0, result.stdout + result.stderr


def test_no_page_script_or_style_names_another_host():
    sources = [
        path for part in ("templates", "static", "frontend") for path in ROOT.glob(f"{part}/**/*")
    ]
    texts = (path.read_text(errors="replace") for path in sources if path.is_file())
    hosts = {
        host for text in texts for host in re.findall(r"""(?:https?:|["'(])//([\w.-]+)""", text)
    }
    assert hosts == {"www.w3.org"}  # the name of SVG's namespace, which nothing fetches
