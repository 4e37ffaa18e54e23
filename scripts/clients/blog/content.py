"""What the site holds, and what its visitors ask for."""

import datetime
import io
import random

import PIL.Image
from django.core.files.images import ImageFile
from django.core.management import call_command
from wagtail.contrib.redirects.models import Redirect
from wagtail.images.models import Image
from wagtail.models import Page, Site

from blog.models import Article, Author, Section

SECTIONS, ARTICLES, TAGS, WORDS = 5, 300, 20, 2000


def new_picture(n: int) -> Image:
    png = io.BytesIO()
    PIL.Image.new("RGB", (64, 64), (n, n, n)).save(png, "PNG")
    picture = Image.objects.create(title=f"Picture {n}", file=ImageFile(png, f"{n}.png"))
    picture.get_rendition("width-32")
    return picture


def create() -> None:
    call_command("makemigrations", "blog", verbosity=0, interactive=False)
    call_command("migrate", verbosity=0)

    dice = random.Random(0)
    authors = [Author.objects.create(name=f"Author {n}") for n in range(12)]
    pictures = [new_picture(n) for n in range(30)]
    home = Page.get_first_root_node().add_child(instance=Section(title="Front"))
    Site.objects.update(root_page=home)
    sections = [
        home.add_child(instance=Section(title=f"Section {n}", show_in_menus=True))
        for n in range(SECTIONS)
    ]
    pages = [home]
    for n in range(ARTICLES):
        text = " ".join(f"word{dice.randrange(WORDS)}" for _ in range(150))
        link = f'<a linktype="page" id="{dice.choice(pages).id}">Read on.</a>'
        article = Article(
            title=f"Article {n}",
            date=datetime.date(2020, 1, 1) + datetime.timedelta(days=n),
            author=dice.choice(authors),
            picture=dice.choice(pictures),
            body=f"<p>{text}</p><p>{link}</p>",
        )
        article.tags.add(*(f"tag{t}" for t in dice.sample(range(TAGS), 3)))
        pages.append(sections[n % SECTIONS].add_child(instance=article))
        Redirect.add_redirect(f"/old/{n}", article)


def next_visit(dice: random.Random) -> tuple[str, int]:
    """A path, and the status that it must give."""
    n = dice.randrange(ARTICLES)
    section = f"/section-{n % SECTIONS}/"
    weights = {
        (f"{section}article-{n}/", 200): 12,
        ("/", 200): 2,
        (f"{section}?page={dice.randint(1, 6)}", 200): 2,
        (f"/?tag=tag{dice.randrange(TAGS)}", 200): 1,
        (f"/search/?q=word{dice.randrange(WORDS)}", 200): 1,
        (f"/old/{n}/", 301): 1,
        (f"{section}missing-{n}/", 404): 1,
    }
    return dice.choices(list(weights), list(weights.values()))[0]
