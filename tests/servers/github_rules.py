"""What GitHub refuses, beyond what its OpenAPI description says."""

MAX_BODY = 65_536
MAX_CHECK_TEXT = 65_535
FORBIDDEN = "Resource not accessible by integration"
CONCLUSIONS = ("action_required", "cancelled", "failure", "neutral", "success", "skipped", "timed_out")
REACTIONS = ("+1", "-1", "laugh", "confused", "heart", "hooray", "rocket", "eyes")


class Rejected(Exception):
    """`violation` is set when the request was illegal, rather than unauthorised or aimed at something missing."""

    def __init__(self, status, message, errors=None, headers=None, violation=None):
        super().__init__(message)
        self.status, self.headers, self.violation = status, headers, violation
        self.body = {"message": message, "status": str(status)} | ({"errors": errors} if errors else {})


def valid(condition, problem, detail=""):
    """The client is told only `problem`, as on GitHub; the violation also holds `detail`."""
    if not condition:
        raise Rejected(422, "Unprocessable Entity", [problem], violation=f"{problem} {detail}".strip())


def found(thing):
    if thing is None:
        raise Rejected(404, "Not Found")
    return thing


def checked_body(body, required=True):
    valid(isinstance(body, str), "Body must be a string")
    valid(body.strip() or not required, "Body cannot be blank")
    valid(len(body) <= MAX_BODY, f"Body is too long (maximum is {MAX_BODY} characters)")
    return body


def check_anchor(pull, commit_id, comment):
    path, line, side = comment.get("path"), comment.get("line"), comment.get("side", "RIGHT")
    start, start_side = comment.get("start_line"), comment.get("start_side", side)
    where = f"({path}:{start or line}-{line} {side})"
    valid(None not in comment.values(), "nil is not a valid value for a field of a review comment", where)
    valid("position" not in comment, "position is retired; use line", where)
    valid({side, start_side} <= {"LEFT", "RIGHT"}, "side must be LEFT or RIGHT", where)
    hunks = pull.repo.hunks(pull.repo.merge_base(pull.base_sha, commit_id), commit_id, path, context=3)
    valid(hunks is not None, "Path could not be resolved", where)
    if comment.get("subject_type") == "file":
        return
    hunk = next((hunk for hunk in hunks if line in hunk[side == "RIGHT"]), None)
    valid(hunk, "Line could not be resolved", where)
    if start is not None:
        valid(start_side != side or start < line, "Start line must precede the end line", where)
        valid(start in hunk[start_side == "RIGHT"], "Start line must be part of the same hunk as the line", where)


def check_check_run(body):
    valid(body.get("status", "queued") in ("queued", "in_progress", "completed"), "status is not a valid value")
    valid(body.get("conclusion", "success") in CONCLUSIONS, "conclusion is not a valid value")
    finished = body.get("status") == "completed" or "completed_at" in body
    valid("conclusion" in body or not finished, '"conclusion" wasn\'t supplied.')
    if "output" not in body:
        return
    output = body["output"]
    for name in ("title", "summary"):
        valid(isinstance(output.get(name), str), f'"{name}" wasn\'t supplied.')
    for name in ("summary", "text"):
        size = len(output.get(name, "").encode())
        valid(size <= MAX_CHECK_TEXT, f"{name} exceeds a maximum bytesize of {MAX_CHECK_TEXT}")
    valid(len(output.get("annotations", [])) <= 50, "No more than 50 annotations are allowed")
    for note in output.get("annotations", []):
        for name in ("path", "start_line", "end_line", "annotation_level", "message"):
            valid(note.get(name), f'"{name}" wasn\'t supplied for an annotation.')
        valid(note["annotation_level"] in ("notice", "warning", "failure"), "annotation_level is not a valid value")
        valid(note["start_line"] <= note["end_line"], "end_line must not be less than start_line")
        valid(len(note.get("title", "")) <= 255, "An annotation's title is too long (maximum is 255 characters)")
        valid(len(note["message"].encode()) <= 64 * 1024, "An annotation's message is too long (maximum is 64 KB)")
