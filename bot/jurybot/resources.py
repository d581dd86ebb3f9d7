"""Where the built-in agents and templates are."""

from pathlib import Path

_PACKAGE = Path(__file__).parent
# A wheel carries both folders inside the package; a checkout keeps them at its top.
_ROOT = _PACKAGE if (_PACKAGE / "agents").is_dir() else _PACKAGE.parent.parent

AGENTS = _ROOT / "agents"
TEMPLATES = _ROOT / "templates"
