"""Runs the free checks over real commits, and prints each finding so that it can be read and judged.

    python -m benchmarks.free_checks --repos DIR [--commits 50] [--skip 0] [--break]

DIR holds clones that you made, one per folder. Nothing is fetched, and no clone is changed.

With --break it asks the opposite question. Of each commit that renames or removes a definition and updates its uses in
another file, it leaves that file out, and counts how often the dangling-symbol check notices.
"""

import argparse
import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from jurybot.checks import run_checks
from jurybot.code.codebase import Codebase
from jurybot.code.comments import is_comment
from jurybot.code.languages import family_of
from jurybot.code.words import WORD
from jurybot.config import Policy
from jurybot.evidence.scope import scope_of
from jurybot.findings.finding import Finding
from jurybot.repo.git import Git
from jurybot.repo.source import ChangeTooLargeError, Source, between
from jurybot.secrets import Redactor


def sources(git: Git, count: int, skip: int) -> Iterator[Source]:
    """The newest commits that are not merges."""
    log = git.text("log", "--no-merges", "--min-parents=1", "--format=%P %H", f"-{count}", f"--skip={skip}", "HEAD")
    for base, head in map(str.split, log.splitlines()):
        try:
            yield between(git, base, head, base)
        except ChangeTooLargeError as error:
            print(f"skipped {head[:8]}: {error}")


def check(source: Source) -> list[Finding]:
    return run_checks(source, scope_of(source), Policy(), lambda _: None, Redactor())


def forgotten_file(source: Source) -> tuple[str, str] | None:
    """A name that the commit rids the repository of, and another file that used it."""
    base = Codebase(source.base, brief=True)
    edited = [file for file in source.change.files if file.status == "modified" and file.removed]
    for file in edited:
        removed, symbols = {line.old for line in file.changed_lines()}, base.file(file.path)
        for definition in symbols.definitions if symbols else ():
            name = definition.name
            if definition.line not in removed or definition.local or (definition.kind == "value" and definition.parent):
                continue
            if re.search(rf"\b{re.escape(name)}\b", source.head.text(file.path)):
                continue
            for other in edited:
                user = other != file and family_of(other.path) == family_of(file.path) and base.file(other.path)
                if user and not user.named(name):
                    lines = (
                        each.text
                        for each in other.changed_lines()
                        if each.old and not is_comment(other.path, each.text)
                    )
                    names = WORD.findall(" ".join(lines))
                    if name in names and not source.head.search([name], words=True):
                        return name, other.path
    return None


def without(source: Source, path: str) -> Source:
    """The change, with one file left as it was."""
    git, change, entry = source.head.git, source.change, source.base.files[path]
    git.run("read-tree", change.head)
    git.run("update-index", "--cacheinfo", f"{entry.mode},{entry.blob},{path}")
    return between(git, change.base, git.text("write-tree"), change.base)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--repos", type=Path, required=True)
    parser.add_argument("--commits", type=int, default=50, help="per repository")
    parser.add_argument("--skip", type=int, default=0, help="start this many commits before the newest")
    parser.add_argument("--break", dest="broken", action="store_true")
    options = parser.parse_args()
    tried: Counter[str] = Counter()
    flagged: Counter[str] = Counter()
    for folder in sorted(path for path in options.repos.iterdir() if path.is_dir()):
        with Git.open(folder) as git:
            git.write_to_scratch()
            for source in sources(git, options.commits, options.skip):
                where = f"{folder.name} {source.change.head[:8]}"
                if not options.broken:
                    findings = check(source)
                    for finding in findings:
                        print(
                            f"{where} {finding.path}:{finding.line} {finding.title}\n    {finding.quote.strip()[:160]}"
                        )
                elif forgotten := forgotten_file(source):
                    name, path = forgotten
                    findings = [each for each in check(without(source, path)) if "dangling-symbol" in each.found_by]
                    print(f"{'found ' if findings else 'MISSED'} {where} {name} in {path}")
                else:
                    continue
                tried[folder.name] += 1
                flagged[folder.name] += bool(findings)
    for name, count in tried.items():
        print(f"{name}: {flagged[name]} of {count}")
    print(f"{flagged.total()} of {tried.total()} {'broken ' * options.broken}commits have a finding")


if __name__ == "__main__":
    main()
