"""A stand-in for the models on any real change. It proves the plumbing, and says nothing about quality."""

import re

from tests.shop import Panel, claim


class FirstLine(Panel):
    """The analyst objects to the first long line that each of its shards adds."""

    def usual(self, call):
        if call.agent == "analyst" and call.step == "find":
            for path, text in re.findall(r"(?ms)^## (\S+):\d(.*?)(?=^## |\Z)", call.text):
                if added := re.search(r"(?m)^ *(\d+) *\+ ?\| (.{30,})$", text):
                    line = int(added[1])
                    return {"findings": [claim(path=path, line=line, end_line=line, quote=added[2])]}
            return {"findings": []}
        return super().usual(call)
