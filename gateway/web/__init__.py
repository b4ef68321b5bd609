"""What a browser needs of the gateway: the dashboard's files, signing in, and an event stream."""

from csp.gateway.auth.browser_proofs import BrowserProofs
from csp.gateway.gateway import Gateway
from csp.gateway.http.auth_guard import OpenRoute, Route
from csp.gateway.web import events, pages, sign_in
from csp.gateway.web.channels import Channels


def routes(gateway: Gateway, proofs: BrowserProofs, heartbeat: float) -> list[Route | OpenRoute]:
    return [
        *pages.routes(),
        *sign_in.routes(gateway, proofs),
        *events.routes(gateway, heartbeat),
        *Channels(gateway, heartbeat).routes(),
    ]
