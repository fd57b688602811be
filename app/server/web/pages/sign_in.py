"""Signing in with a token, which a cookie then carries."""

import re
from typing import Annotated
from urllib.parse import quote

from fastapi import APIRouter, Form, Request, Response
from fastapi.responses import RedirectResponse

from app.server.access import TOKEN_COOKIE, Access
from app.server.web.responses import page

# A browser reads "//host" and "/\host" as another site, and drops tabs and line ends first.
_OWN_ADDRESS = re.compile(r"/(?![/\\])[!-~]*")


def router(access: Access) -> APIRouter:
    routes = APIRouter()

    @routes.get("/sign-in")
    def form(request: Request, next: str = "/") -> Response:
        if not access.token:
            return RedirectResponse("/", 303)
        return page(request, "sign-in.html", next=next, wrong=False)

    @routes.post("/sign-in")
    def sign_in(request: Request, token: Annotated[str, Form()] = "", next: str = "/") -> Response:
        if not access.right_of(token := token.strip()):
            return page(request, "sign-in.html", 401, next=next, wrong=True)
        response = RedirectResponse(next if _OWN_ADDRESS.fullmatch(next) else "/", 303)
        # Behind a proxy, only the browser may know that it uses TLS.
        secure = request.headers.get("origin", str(request.url)).startswith("https:")
        response.set_cookie(TOKEN_COOKIE, quote(token, safe=""), httponly=True, samesite="lax", secure=secure)
        return response

    @routes.post("/sign-out")
    def sign_out() -> Response:
        response = RedirectResponse("/sign-in", 303)
        response.delete_cookie(TOKEN_COOKIE)
        return response

    return routes
