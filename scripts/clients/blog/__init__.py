"""A small Wagtail site: sections of articles, with tags, images and search."""
