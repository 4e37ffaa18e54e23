"""Serve the pages of blog/, in the turns that Figures/Applications.pm asks for."""

import hashlib
import os
import random
import sys

import django
from django.test import Client

os.environ["DJANGO_SETTINGS_MODULE"] = "blog.settings"
django.setup()

from blog import content  # It needs Django to be set up.


def main() -> None:
    if sys.argv[1:] == ["setup"]:
        content.create()

    client, visitors = Client(), random.Random(1)
    for line in sys.stdin:
        digest = hashlib.md5()
        for _ in range(int(line)):
            path, status = content.next_visit(visitors)
            response = client.get(path)
            if response.status_code != status:
                sys.exit(f"{path} answered {response.status_code}, not {status}")
            digest.update(response.content)
        print(digest.hexdigest(), flush=True)


main()
