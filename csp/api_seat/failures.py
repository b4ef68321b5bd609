"""Which errors of a provider are tried again and when, and what the human is told of the rest."""

from pydantic_ai import exceptions

from csp.config.providers import Endpoint
from csp.protocol.text import duration, one_line
from csp.system import proxies

MAX_TRIES = 5
_LONGEST_PAUSE = 60  # seconds. The makers' own libraries wait no longer for a `Retry-After`
_TRANSIENT = (
    exceptions.ModelRateLimitError,
    exceptions.ModelUnavailableError,
    exceptions.ModelServerError,
    exceptions.ModelConnectionError,
    exceptions.ModelEmptyResponseError,
)


def pause_after(error: exceptions.ModelAPIError, tries: int, jitter: float) -> float | None:
    """Return the seconds until the next try, if one can help. `jitter` is from 0 to 1."""
    hint = error.provider_retry_hint if isinstance(error, exceptions.ModelHTTPError) else None
    is_transient = isinstance(error, _TRANSIENT) if hint is None else hint
    if not is_transient or tries >= MAX_TRIES or (error.retry_after or 0) > _LONGEST_PAUSE:
        return None
    return 2 ** (tries - 1) * (1 - jitter / 4) if error.retry_after is None else error.retry_after


def describe(error: Exception, endpoint: Endpoint) -> str:
    provider = endpoint.provider
    key = endpoint.settings.key
    match error:
        case exceptions.ModelAuthenticationError() if key:
            cause = f"{provider} refuses the key. Replace it with `csp keys set {key}`"
        case exceptions.ModelAuthenticationError():
            cause = f"{provider} needs a key. Set `key` under [providers.{provider}]"
        case exceptions.ModelQuotaExceededError():
            cause = f"The account with {provider} is out of credit or quota"
        case exceptions.ModelNotFoundError() if endpoint.settings.protocol == "ollama":
            cause = f"{provider} does not have the model. Run `ollama pull {endpoint.model}`"
        case exceptions.ModelNotFoundError():
            cause = (
                f"There is no {endpoint.model} at {endpoint.url}. "
                "Choose another model with /model in its pane"
            )
        case exceptions.ModelRateLimitError(retry_after=seconds):
            cause = f"Rate limit at {provider}" + (f", for {duration(seconds)}" if seconds else "")
        case exceptions.ModelConnectionError():
            cause = f"No complete answer came from {endpoint.url}"
        case _:
            cause = f"The request to {provider} failed"
    route = proxies.mention(proxies.for_url(endpoint.url))
    return f"{cause} ({one_line(_provider_message(error), 250)}).{route}"


def _provider_message(error: Exception) -> str:
    body = getattr(error, "body", None)
    while isinstance(body, dict) and (inner := body.get("error") or body.get("message")):
        body = inner
    status = f"HTTP {error.status_code}: " if isinstance(error, exceptions.ModelHTTPError) else ""
    return status + str(body or error).rstrip(".")
