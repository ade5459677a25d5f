"""A `process` scheduler and estimator that copies what it hears to standard error."""
import json
import sys

for line in sys.stdin:
    sys.stderr.write(line)
    message = json.loads(line)
    if "subplans" in message:
        print(json.dumps({"rows": [1] * len(message["subplans"])}), flush=True)
    else:
        ranges = message.get("ranges", [])
        actions = [{"action": "assign", "range": r["id"], "worker": 0} for r in ranges]
        print(json.dumps(actions), flush=True)
