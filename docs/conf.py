project = "exactlearn"
author = copyright = "The exactlearn developers"
extensions = ["myst_parser", "sphinx.ext.autodoc", "sphinx.ext.napoleon"]
myst_enable_extensions = ["dollarmath"]
myst_heading_anchors = 3
autodoc_member_order = "bysource"
exclude_patterns = ["_build"]
html_theme = "furo"
