"""A hook for MkDocs, which lets the same pages serve in the repository and as a site."""

import re
from pathlib import Path


def on_page_markdown(markdown, page, config, files):
    """The site holds only `docs/`, so a link to another file of the repository becomes its path."""
    docs = Path(config.docs_dir).resolve()

    def as_path(link):
        text, target = link[1], (Path(page.file.abs_src_path).parent / link[2]).resolve()
        if target.is_relative_to(docs) or not target.exists():
            return link[0]
        path = target.relative_to(docs.parent).as_posix()
        return text if target.name in text else f"{text} (`{path}`)"

    return re.sub(r"\[([^\[\]]+)\]\((\.\./[^)#]+)[^)]*\)", as_path, markdown)
