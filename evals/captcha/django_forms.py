"""Prints forms that django-simple-captcha drew, as JSON. It runs in that package's own environment."""

import base64
import json
import re
from importlib import import_module
from itertools import product
from typing import Any

_CHALLENGES = ("random_char_challenge", "math_challenge")
_LAYOUTS = ("as_p", "as_div", "as_table")
_LABELS = {"en": None, "de": "Prüfung", "fr": "Contrôle", "es": "Código", "it": "Verifica"}


def main() -> None:
    import_module("django.conf").settings.configure(
        SECRET_KEY="for this script alone",
        INSTALLED_APPS=["captcha"],
        DATABASES={"default": {"ENGINE": "django.db.backends.sqlite3", "NAME": ":memory:"}},
        ROOT_URLCONF="captcha.urls",
        ALLOWED_HOSTS=["testserver"],
    )
    import_module("django").setup()
    import_module("django.core.management").call_command("migrate", verbosity=0)
    forms, client = import_module("django.forms"), import_module("django.test").Client()

    def inline(address: re.Match[str]) -> str:
        return f'src="data:image/png;base64,{base64.b64encode(client.get(address[1]).content).decode()}"'

    pages = {}
    for challenge, layout, (language, label) in product(_CHALLENGES, _LAYOUTS, _LABELS.items()):
        field = import_module("captcha.fields").CaptchaField(
            label=label, generator=f"captcha.helpers.{challenge}"
        )
        fields = {
            "email": forms.EmailField(),
            "subject": forms.CharField(),
            "check" if label else "captcha": field,
        }
        form: Any = type("Form", (forms.Form,), fields)()
        with import_module("django.utils.translation").override(language):
            html = re.sub(r'src="([^"]+)"', inline, getattr(form, layout)())
        pages[f"{challenge}/{layout}/{language}"] = f"<table>{html}</table>" if layout == "as_table" else html
    print(json.dumps(pages))


if __name__ == "__main__":
    main()
