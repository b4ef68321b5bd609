"""Make pydantic-ai's model for an endpoint. Each maker's library is loaded only if it is used."""

import contextlib
import os
from typing import Any

import httpx2
from pydantic_ai.models import Model

from csp.config.providers import Endpoint
from csp.protocol.errors import CspError
from csp.security import audit, vault
from csp.system import proxies

_NO_KEY = "none"  # without one, a library would send OPENAI_API_KEY to whichever address it is
_TIMEOUT = httpx2.Timeout(600, connect=15)  # a local model can take minutes to load


def key_of(endpoint: Endpoint, seat: str, room: str) -> str:
    """Return the endpoint's key from the vault, or else from the environment."""
    if (name := endpoint.settings.key) and vault.has(name):
        key = vault.get(name)
        audit.write("secret", seat, "model", name, room)
        return key
    return os.environ.get(name or "", "").strip() or _NO_KEY


def model_for(endpoint: Endpoint, key: str) -> Model:
    name = endpoint.model
    url = endpoint.url
    protocol = endpoint.settings.protocol
    access: dict[str, Any] = {"api_key": key, "http_client": _client_for(url)}
    if protocol == "anthropic":
        from pydantic_ai.models.anthropic import AnthropicModel
        from pydantic_ai.providers.anthropic import AnthropicProvider

        return AnthropicModel(name, provider=AnthropicProvider(base_url=url, **access))

    from pydantic_ai.models.openai import OpenAIChatModel, OpenAIResponsesModel
    from pydantic_ai.profiles.openai import OpenAIModelProfile
    from pydantic_ai.providers.azure import AzureProvider
    from pydantic_ai.providers.ollama import OllamaProvider
    from pydantic_ai.providers.openai import OpenAIProvider

    provider: Any = OpenAIProvider(base_url=url, **access)
    if protocol == "responses":
        return OpenAIResponsesModel(name, provider=provider)
    if protocol == "ollama":
        provider = OllamaProvider(base_url=f"{url.removesuffix('/v1')}/v1", **access)
    elif protocol == "azure":
        is_whole = url.endswith("/v1") or os.environ.get("OPENAI_API_VERSION")
        provider = AzureProvider(azure_endpoint=url if is_whole else f"{url}/openai/v1", **access)
    whole_streams = OpenAIModelProfile(openai_chat_streaming_requires_finish_reason=True)
    return OpenAIChatModel(name, provider=provider, profile=whole_streams)


async def window_at_ollama(endpoint: Endpoint) -> int | None:
    """Load the model and return its window, which Ollama tells only of a loaded model."""
    base = endpoint.url.removesuffix("/v1")
    with contextlib.suppress(httpx2.HTTPError, ValueError, LookupError, TypeError):
        async with _client_for(base) as client:
            (await client.post("/api/generate", json={"model": endpoint.model})).raise_for_status()
            loaded = (await client.get("/api/ps")).json()["models"]
            named = [m for m in loaded if m["name"] in (endpoint.model, f"{endpoint.model}:latest")]
            # It lists one name for models that share their weights.
            return min(int(model["context_length"]) for model in named or loaded)
    return None


def _client_for(url: str) -> httpx2.AsyncClient:
    """Return a client with a transport of its own, so that it picks no proxy by itself."""
    proxy = proxies.for_url(url)
    try:
        transport = httpx2.AsyncHTTPTransport(proxy=proxy)
    except (ImportError, ValueError, httpx2.InvalidURL):  # their words can quote the proxy's login
        problem = f"{url} needs a kind of proxy that CSP cannot use.{proxies.mention(proxy)}"
        raise CspError(problem) from None
    return httpx2.AsyncClient(base_url=url, transport=transport, timeout=_TIMEOUT)
