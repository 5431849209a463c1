"""The demo's scripted agent. It is copied into the sample repository, and needs only the standard library.

Of the moves in script.json for its role, it makes the last whose cue is in its prompt. So it gets past
a mistake only if Ralph really tells it what went wrong.
"""

import json
import os
import re
import sys
import time
from pathlib import Path


def main() -> None:
    prompt = sys.stdin.read()
    script = json.loads(Path(__file__).with_name("script.json").read_text(encoding="utf-8"))
    own = [move for move in script if move["role"] == os.environ["RALPH_ROLE"] and move["cue"] in prompt]
    *_, move = (move for move in own if move["task"] in ("", os.environ["RALPH_TASK"]))
    time.sleep(move["seconds"])
    for path, text in move["files"].items():
        Path(path).write_text(text, encoding="utf-8")
    answer = move["answer"]
    if move["reply"]:
        threads = re.findall(r"Review thread (\d+)", prompt)
        answer["replies"] = [{"thread": int(thread), "reply": move["reply"]} for thread in threads]
    print(json.dumps(answer))


if __name__ == "__main__":
    main()
