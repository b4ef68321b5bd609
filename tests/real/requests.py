"""Reading a request that a CLI has sent to the model."""

import json

VOID = "that this room gave you before"  # from the notice that takes back earlier instructions


def after(text, request):
    """Return what the model reads after the last place where it is told this."""
    body = json.loads(request)
    in_order = json.dumps([body.pop("system", ""), body])  # its JSON may have that last
    return in_order.rpartition(text)[2]
