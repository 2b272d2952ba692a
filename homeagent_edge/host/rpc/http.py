"""SDK calls for HTTP requests, which the plugin `outbound` makes."""

from typing import Annotated, Any

from msgspec import Meta

from homeagent_edge.contracts.outbound import OUTBOUND, Fetch

from ..configuration import as_text
from ..session import Json, Session, serves


@serves("http.get", "http.post", "http.request")
async def fetch(
    session: Session,
    called: str,
    url: str,
    method: str = "GET",
    body: Any = None,
    type_: str = "application/json",
    headers: Json | None = None,
    query: Json | None = None,
    timeout: Annotated[float, Meta(gt=0, le=300)] = 30,
    base64: bool = False,
    public_only: bool = False,
) -> object:
    sent = {name.title(): as_text(value) for name, value in (headers or {}).items()}
    if called == "http.post" or not isinstance(body, str | None):
        sent.setdefault("Content-Type", type_)
    request = Fetch(
        "POST" if called == "http.post" else method.upper(),
        url,
        sent,
        {name: as_text(value) for name, value in (query or {}).items()},
        as_text(body).encode(),
        timeout,
        public_only,
    )
    reply = await session.scope.services.get(OUTBOUND).fetch(request)
    content = reply.body if base64 else reply.text()
    return {"status": reply.status, "body": content, "headers": reply.headers}
