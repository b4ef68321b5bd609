"""What a browser needs of the gateway: the dashboard's files, signing in, and an event stream.

May import all of `csp.gateway` but `main`, which serves these routes.
"""

from csp.gateway.door import OpenRoute, Route
from csp.gateway.hub import Hub
from csp.gateway.web import events, pages, sign_in


def routes(hub: Hub, heartbeat: float) -> list[Route | OpenRoute]:
    return [*pages.routes(), *sign_in.routes(hub), *events.routes(hub, heartbeat)]
