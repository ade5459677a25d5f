"""Holds the manual against an installed Tarn. Usage: manual.py BUILD [PAGE...]

Each page's shell blocks run in order, in a copy of share/tarn with the reader's own files from
given/PAGE. Links, source paths and the commands named in running text must exist.
"""

import functools
import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

HERE = Path(__file__).resolve().parent
SOURCE = HERE.parent.parent
BUILD = sys.argv[1]
BLOCK = re.compile(r"^```(\w*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)
COMMAND = re.compile(r"^\s*(\S*tarn|make|cc|sudo|mpirun|\S+\.(py|sh)) [-\w]", re.MULTILINE)
SOURCE_PATH = re.compile("(%s)/[\\w./-]+" % "|".join(
    path.name for path in SOURCE.iterdir() if path.is_dir() and path.name not in ("build", ".git")))


def run(command, **options):
    return subprocess.run(command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE,
                          stderr=subprocess.STDOUT, text=True, **options)


def faults_in_running(page, prefix, home):
    script = "".join(body for kind, body in BLOCK.findall(page.read_text()) if kind == "sh")
    folder = shutil.copytree(prefix / "share/tarn", home / "tarn")
    if (HERE / "given" / page.stem).exists():
        shutil.copytree(HERE / "given" / page.stem, folder, dirs_exist_ok=True)
    (folder / "build").mkdir()
    for link, target in [("build/tarn", prefix / "bin/tarn"), ("include", prefix / "include"),
                         ("scripts", SOURCE / "scripts"), ("dbgen", folder)]:
        (folder / link).symlink_to(target)
    environment = {**os.environ, "SOURCE": str(SOURCE), "BUILD": BUILD, "HOME": str(home),
                   "XDG_CACHE_HOME": str(home / "cache"), "MAKEFLAGS": "",
                   "PATH": f"{prefix}/bin:{os.environ['PATH']}",
                   "PKG_CONFIG_PATH": f"{prefix}/lib/pkgconfig"}
    # A failure within `a && b` does not stop bash, so each command's status is checked as well.
    checked = re.sub(r"(?<!\\)\n", "\ntest $? = 0\n", script)
    result = run(["bash", "-e", "-o", "pipefail", "-c",
                  (HERE / "stand-ins.bash").read_text() + "set -x\n" + checked],
                 cwd=folder, env=environment)
    if result.returncode:
        yield "a command failed:\n" + "\n".join(result.stdout.splitlines()[-20:])


def faults_in_blocks(text):
    indented = re.findall(r"\n\n((?: {4}.*\n)+)", BLOCK.sub("", text))
    unrun = [body for kind, body in BLOCK.findall(text) if kind not in ("sh", "text")]
    for body in indented + unrun:
        if COMMAND.search(body):
            yield f"no test runs a command outside an sh block: {body}"


@functools.cache
def help_of(tarn, command):
    result = run([tarn, command, "--help"])
    return "" if result.returncode else result.stdout


def faults_in_code(code, tarn):
    words = code.split()
    if words[0] == "tarn" and words[1:] and words[1].islower():
        known = help_of(tarn, words[1])
        options = re.findall(r" (--[a-z-]+)", code)
        if not known or any(not re.search(f" {option}[= ]", known) for option in options):
            yield f"no such command or option: {code}"
    elif words[0] == "make" and words[1:] and words[1].islower():
        rules = "".join(path.read_text() for path in [SOURCE / "Makefile", *SOURCE.glob("*/*.mk")])
        if not re.search(f"^{words[1]}:", rules, re.MULTILINE):
            yield f"no such target: {code}"
    elif SOURCE_PATH.fullmatch(code) and not any(map(str.isupper, Path(code).parts)):
        if not (SOURCE / code).exists():
            yield f"no such file: {code}"


def anchors(page):
    headings = re.findall(r"^#+ (.*)", BLOCK.sub("", page.read_text()), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def faults_in_prose(page, tarn):
    prose = BLOCK.sub("", page.read_text())
    for code in re.findall(r"`([^`\s][^`]*)`", prose):
        yield from faults_in_code(code, tarn)
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / path if path else page
        if not target.exists() or (anchor and anchor not in anchors(target)):
            yield f"a broken link: {path}#{anchor}"


def main():
    pages = [Path(name) for name in sys.argv[2:]] or sorted(
        [*SOURCE.glob("*.md"), *SOURCE.glob("docs/*.md")])
    n_faults = 0
    with tempfile.TemporaryDirectory() as scratch:
        prefix = Path(scratch, "prefix")
        subprocess.run(["make", "--silent", "install", f"BUILD={BUILD}", f"PREFIX={prefix}"],
                       cwd=SOURCE, env={**os.environ, "MAKEFLAGS": ""}, check=True)
        for page in pages:
            with tempfile.TemporaryDirectory() as home:
                faults = [*faults_in_blocks(page.read_text()),
                          *faults_in_prose(page, prefix / "bin/tarn"),
                          *faults_in_running(page, prefix, Path(home))]
            for fault in faults or ["ok"]:
                print(f"{page.name}: {fault}", flush=True)
            n_faults += len(faults)
    sys.exit(f"The manual has {n_faults} faults." if n_faults else 0)


if __name__ == "__main__":
    main()
