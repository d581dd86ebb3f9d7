"""`check_security`: committed keys, and the calls that a security review should look at first."""

import re
from collections.abc import Iterator
from typing import Literal

from jurybot.checks.keys import added_secrets
from jurybot.code.comments import without_comment
from jurybot.code.paths import exclusion_by_name, is_source, under
from jurybot.crew.tools import ToolError, tool
from jurybot.engine.run import Run
from jurybot.findings.finding import Record
from jurybot.repo.change import FileChange, Hunk, Line

MAX_FILE_BYTES = 1_000_000
MAX_LINE_CHARS = 500

_RISKS = {
    "runs text as code": r"(?<![\w.])(?<!def )(eval|exec)\(|\bnew Function\(",
    "runs a shell": r"\bshell\s*[=:]\s*[Tt]rue|\bos\.(system|popen)\(|\bexecSync\(|Runtime\.getRuntime\(\)\.exec\(",
    "loads objects from data": r"\b(pickle|marshal|Marshal)\.loads?\(|\byaml\.(unsafe_)?load\((?!.*Safe)"
    r"|\bunserialize\(",
    "turns off TLS checks": r"\bverify\s*=\s*False|InsecureSkipVerify:\s*true|rejectUnauthorized:\s*false",
    "writes unescaped HTML": r"\.innerHTML\s*\+?=[^=]|dangerouslySetInnerHTML|\bmark_safe\(|\.html_safe\b",
    "builds SQL from text": r"""\.(execute|query|Query|Exec)\(\s*(f["']|`[^`]*\$\{|fmt\.Sprintf|"[^"]*"\s*[+%])""",
}


class Lead(Record):
    path: str
    line: int
    kind: Literal["secret", "risky-call"]
    """A secret is proved. A risky call is a place to look, and no defect by itself."""
    what: str
    code: str


@tool
def check_security(run: Run, paths: list[str] | None = None) -> list[Lead]:
    """Find committed keys, and risky calls such as `eval`, a shell or unchecked TLS, in files or folders. The
    default is the changed lines, or else the whole repository. A risky call is a lead to read, not a defect."""
    leads = []
    for file in _files(run, paths or list(run.inputs.paths)):
        for key in added_secrets([file], run.policy):
            leads.append(Lead(path=key.path, line=key.line, kind="secret", what=key.title, code=key.quote))
        for line in file.changed_lines() if is_source(file.path) else ():
            if line.new and len(line.text) <= MAX_LINE_CHARS:
                code = without_comment(file.path, line.text)
                leads += [
                    Lead(path=file.path, line=line.new, kind="risky-call", what=what, code=line.text.strip())
                    for what, pattern in _RISKS.items()
                    if re.search(pattern, code)
                ]
    return leads


def _files(run: Run, paths: list[str]) -> Iterator[FileChange]:
    """A file that is read whole counts as newly added."""
    head = run.source.head
    if run.source.change.files and not paths:
        yield from (file for file in run.source.change.files if file.path in head.files)
        return
    for wanted in paths or ["."]:
        found = under(head.files, wanted)
        if paths and not found:
            raise ToolError(f"{wanted} is not a file or folder of this repository.")
        for path in found:
            if head.files[path].size > MAX_FILE_BYTES:
                run.note(f"`check_security` did not read files over {MAX_FILE_BYTES:,} bytes.")
            elif not exclusion_by_name(path, own=run.codebase().own_folders):
                lines = tuple(Line("+", None, number, text) for number, text in enumerate(head.lines(path), 1))
                yield FileChange(path, path, "added", "text", "", "", (Hunk(0, 0, 1, len(lines), lines),))
