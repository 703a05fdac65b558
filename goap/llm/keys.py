"""Which key a call carries, whether it belongs where it goes, and keeping it out of all text."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Iterator, Mapping
from typing import Any
from urllib.parse import urlsplit

HIDDEN = "[secret]"
_SECRET_OPTION = re.compile(r"key|token|secret|password|credential", re.IGNORECASE)
_SECRET_VARIABLE = re.compile(r"KEY|TOKEN|SECRET|PASSWORD")
_LOOKS_SECRET = re.compile(
    r"\bsk-[\w*-]{6,}|(?<=://)[^/\s@]+(?=@)|(?<=key=)[^&\s]+|(?<=Bearer )\S+"
)
_DOMAINS = {
    "OPENAI": ("openai.com",),
    "ANTHROPIC": ("anthropic.com",),
    "GEMINI": ("googleapis.com",),
    "GOOGLE": ("googleapis.com",),
    "AZURE": ("azure.com", "azure.us", "azure.cn", "azure-api.net", "microsoft.com"),
    "OPENROUTER": ("openrouter.ai",),
}
"""By the first word of a key's variable, where litellm does not tell a provider's address."""
_SELF_HOSTED = ("HOSTED_VLLM_", "LITELLM_PROXY_", "LLAMAFILE_", "LM_STUDIO_", "OLLAMA_")


def own_key(api_base: str | None) -> str | None:
    """`GOAP_API_KEY`. Beside `GOAP_API_BASE` it is a server's key, which no provider is given."""
    if not api_base and os.environ.get("GOAP_API_BASE"):
        return None
    return os.environ.get("GOAP_API_KEY", "").strip() or None


def stray_key_warning(sent: Iterable[object], api_base: str, usual_base: str | None) -> str | None:
    """If what is `sent` holds a provider's key from the environment, and goes to someone else."""
    host, values = _host(api_base), {str(value).removeprefix("Bearer ") for value in sent}
    variables = [name for name, key in _secret_variables().items() if key in values]
    if not variables or any(_belongs_at(host, name, usual_base) for name in variables):
        return None
    return (
        f"the key in {' and '.join(sorted(variables))} is sent to {host}, which is not its "
        "provider's address; set GOAP_API_KEY to that server's key, or to any word if it needs none"
    )


def without_keys(text: str, options: Mapping[str, Any]) -> str:
    """For an error's text, where hiding too much does no harm."""
    keys = [str(options.get("api_key") or "").strip(), *_known_keys(options, 8)]
    return _LOOKS_SECRET.sub(HIDDEN, _hidden(text, keys))


def without_sent_keys(text: str, options: Mapping[str, Any], sent: Iterable[object]) -> str:
    """For a reply's text. A short key may be an ordinary word, which must stay as it is."""
    headers = " ".join(map(str, sent))
    return _hidden(text, [key for key in _known_keys(options, 16) if key in headers])


def _belongs_at(host: str, variable: str, usual_base: str | None) -> bool:
    if variable.startswith(_SELF_HOSTED):
        return True
    domains = _DOMAINS.get(variable.partition("_")[0]) or [_host(usual_base or "")]
    return any(f".{host}".endswith(f".{domain}") for domain in domains if domain)


def _host(url: str) -> str:
    return urlsplit(url).hostname or ""


def _secret_variables() -> dict[str, str]:
    variables = os.environ.copy().items()
    return {name: value for name, value in variables if value and _SECRET_VARIABLE.search(name)}


def _known_keys(options: Mapping[str, Any], shortest: int) -> list[str]:
    keys = map(str.strip, [*_secret_variables().values(), *_secrets_in(options)])
    return [key for key in keys if len(key) >= shortest]


def _secrets_in(options: Mapping[str, Any], are_headers: bool = False) -> Iterator[str]:
    for name, value in options.items():
        if isinstance(value, dict):
            yield from _secrets_in(value, "headers" in str(name))
        elif isinstance(value, str) and (are_headers or _SECRET_OPTION.search(str(name))):
            yield from (value, value.rpartition(" ")[2])


def _hidden(text: str, keys: Iterable[str]) -> str:
    for key in sorted(filter(None, keys), key=len, reverse=True):
        text = text.replace(key, HIDDEN)
    return text
