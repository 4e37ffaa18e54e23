"""A search page, and Wagtail for all else."""

from django.shortcuts import render
from django.urls import include, path

from blog.models import Article, menu


def search(request):
    found = Article.objects.live().search(request.GET["q"])[:10]
    context = {"articles": found, "menu": menu(request)}
    return render(request, "blog/section.html", context)


urlpatterns = [path("search/", search), path("", include("wagtail.urls"))]
