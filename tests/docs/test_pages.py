"""Every sh and python block of the README and the manual runs, against a live service."""

import json
import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

import click
import pytest

from seaspike_app.cli.main import main
from tests.servers import Serve, clean_environment

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]

# Lines of sh that are left out of their block. What they name is still checked to exist.
NOT_RUN = {
    r"docker ": "needs a Docker engine; tests/deploy checks the files",
    r"make ": "installs packages, and runs this suite or the benchmarks",
    r"(git clone|cd seaspike|pip install|python3? -m venv|(\.|source) \.venv)": (
        "installs the project; tests/packaging/check_install.sh does that"
    ),
    r"seaspike (serve|worker|demo|watch(?!.*--count))\b": "runs until it is stopped",
    r"seaspike (train|reproduce)\b": "takes minutes",
    r"python -m benchmarks\.": "takes minutes",
}


def blocks(page):
    """(place, language, code) for each block."""
    text = page.read_text()
    fences = re.finditer(r"^( *)```(sh|python)\n(.*?)^\1```", text, re.M | re.S)
    for fence in fences:
        line = text.count("\n", 0, fence.start()) + 1
        yield f"{page.name}:{line}", fence[2], re.sub(f"(?m)^{fence[1]}", "", fence[3])


def divide(code):
    """A sh block without the commands that are not run, and those commands."""
    kept, left_out = [], []
    for line in code.replace("\\\n", "").splitlines():
        command = re.sub(r"^(\w+=\S+ +)*(\.venv/bin/)?", "", line)
        if any(re.match(pattern, command) for pattern in NOT_RUN):
            left_out.append(command)
        else:
            kept.append(line.replace(".venv/bin/", ""))
    return "\n".join(kept), left_out


def aim_at(api, code):
    """Put the test's own service in place of the usual address, written or implied."""
    code = re.sub(r"(127\.0\.0\.1|localhost):8000", f"127.0.0.1:{api.port}", code)
    code = re.sub(r"Client\((?=\)|(?!url)\w+=)", f"Client({api.url!r}, ", code)
    assert set(re.findall(r"://([^/\s\"']+)", code)) <= {f"127.0.0.1:{api.port}"}
    return code


def check_exists(command):
    match shlex.split(command.removesuffix("&"), comments=True):
        case ["make", target, *_]:
            assert f"\n{target}:" in (ROOT / "Makefile").read_text()
        case ["python", "-m", module, *_] if module != "venv":
            assert (ROOT / f"{module.replace('.', '/')}.py").is_file()
        case ["seaspike", *words]:
            found = main
            while isinstance(found, click.Group):
                _, found, words = found.resolve_command(click.Context(found), words)
            try:
                found.make_context("seaspike", words)
            except click.BadParameter as error:
                if not isinstance(error.param.type, click.Path):  # which the reader would have
                    raise


@pytest.fixture(scope="module")
def api():
    with Serve() as api:
        yield api


@pytest.mark.parametrize(
    "page", [page for page in PAGES if any(blocks(page))], ids=lambda page: page.name
)
def test_page(page, api, tmp_path):
    runnable = []
    for place, language, code in blocks(page):
        code, left_out = divide(code) if language == "sh" else (code, [])
        for command in left_out:
            check_exists(command)
        runnable.append((place, language, aim_at(api, code)))
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    subprocess.run(
        [sys.executable, Path(__file__).with_name("blocks.py")],
        input=json.dumps(runnable).encode(),
        env=clean_environment(PATH=path, SEASPIKE_URL=api.url, no_proxy="127.0.0.1"),
        cwd=tmp_path,
        check=True,
    )


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere_and_no_block_hides_under_another_name(page):
    text = page.read_text()
    assert not re.search(r"```(bash|shell|console|py|python3)\n", text)
    targets = re.findall(r"\]\((?!\w+:)([^)#\s]+)", re.sub(r"(?s)```.*?```", "", text))
    assert [target for target in targets if not (page.parent / target).exists()] == []
