"""django-oauth-toolkit on loopback, with public clients and a user who is always signed in. It prints its issuer."""

import sys
from socketserver import ThreadingMixIn
from typing import Any
from wsgiref.simple_server import WSGIServer, make_server

import django  # type: ignore[import-untyped]
from django.conf import settings  # type: ignore[import-untyped]
from joserfc.jwk import RSAKey

urlpatterns: list[Any] = []


class Server(ThreadingMixIn, WSGIServer):
    daemon_threads = True


def sign_in_ada(respond: Any) -> Any:
    def middleware(request: Any) -> Any:
        request.user = django.contrib.auth.get_user_model().objects.get(username="ada")
        return respond(request)

    return middleware


def main(folder: str) -> None:
    server = make_server("127.0.0.1", 0, lambda *_: [], server_class=Server)
    issuer = f"http://127.0.0.1:{server.server_port}"
    settings.configure(
        SECRET_KEY="only for tests",
        ALLOWED_HOSTS=["127.0.0.1"],
        ROOT_URLCONF=__name__,
        MIDDLEWARE=[f"{__name__}.sign_in_ada"],
        INSTALLED_APPS=["django.contrib.auth", "django.contrib.contenttypes", "oauth2_provider"],
        DATABASES={"default": {"ENGINE": "django.db.backends.sqlite3", "NAME": f"{folder}/django.sqlite3"}},
        OAUTH2_PROVIDER={
            "OIDC_ENABLED": True,
            "OIDC_ISS_ENDPOINT": issuer,
            "OIDC_RSA_PRIVATE_KEY": RSAKey.generate_key(2048).as_pem(private=True).decode(),
            "SCOPES": {scope: scope for scope in ("openid", "profile", "email", "offline_access")},
            "PKCE_REQUIRED": True,
            "ROTATE_REFRESH_TOKEN": True,
            "REFRESH_TOKEN_REUSE_PROTECTION": True,
        },
    )
    django.setup()
    # These can be imported only once Django is set up.
    from django.core import management, wsgi  # type: ignore[import-untyped]
    from oauth2_provider import models, urls  # type: ignore[import-untyped]

    management.call_command("migrate", verbosity=0)
    django.contrib.auth.get_user_model().objects.create(username="ada", last_login=django.utils.timezone.now())
    for client_id in ("latchkey-cli", "other"):
        models.Application.objects.create(
            client_id=client_id,
            client_type="public",
            authorization_grant_type="authorization-code",
            redirect_uris="http://127.0.0.1/callback http://[::1]/callback",
            algorithm="RS256",
            skip_authorization=True,
        )
    urlpatterns.append(django.urls.path("", django.urls.include(urls)))
    server.set_app(wsgi.get_wsgi_application())
    print(issuer, flush=True)
    server.serve_forever()


if __name__ == "__main__":
    main(sys.argv[1])
