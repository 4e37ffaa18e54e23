"""The site's kinds of page."""

from django.core.paginator import Paginator
from django.db import models
from modelcluster.contrib.taggit import ClusterTaggableManager
from modelcluster.fields import ParentalKey
from taggit.models import TaggedItemBase
from wagtail.fields import RichTextField
from wagtail.models import Page, Site
from wagtail.search import index


def menu(request):
    return Site.find_for_request(request).root_page.get_children().live().in_menu()


class Author(models.Model):
    name = models.CharField(max_length=100)


class Section(Page):
    """Lists the articles below it, or those of them that have a tag."""

    def get_context(self, request):
        articles = Article.objects.live().public().descendant_of(self)
        articles = articles.select_related("author").order_by("-date")
        if "tag" in request.GET:
            articles = articles.filter(tags__name=request.GET["tag"])
        return super().get_context(request) | {
            "menu": menu(request),
            "articles": Paginator(articles, 10).get_page(request.GET.get("page")),
        }


class ArticleTag(TaggedItemBase):
    content_object = ParentalKey("Article", related_name="tagged")


class Article(Page):
    date = models.DateField(db_index=True)
    author = models.ForeignKey(Author, models.PROTECT)
    picture = models.ForeignKey("wagtailimages.Image", models.PROTECT)
    body = RichTextField()
    tags = ClusterTaggableManager(through=ArticleTag)

    search_fields = Page.search_fields + [index.SearchField("body")]

    def get_context(self, request):
        others = Article.objects.live().filter(author=self.author).not_page(self)
        return super().get_context(request) | {
            "menu": menu(request),
            "tags": self.tags.order_by("name"),
            "others": others.order_by("-date")[:3],
        }
