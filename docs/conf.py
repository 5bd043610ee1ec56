"""Sphinx's settings for the manual as a site: `make docs`."""

project = "hlv"
extensions = ["myst_parser", "sphinx.ext.autodoc", "sphinx.ext.napoleon"]
html_theme = "furo"
html_title = "hlv"
html_show_copyright = False
myst_heading_anchors = 3  # so that links to headings are the same here and in the repository
autodoc_typehints = "none"  # each docstring explains its arguments in words
autodoc_inherit_docstrings = False
