"""HTML documents, and Markdown by way of HTML."""

import re
from collections.abc import Iterator
from itertools import groupby

from markdown_it import MarkdownIt
from markdown_it.common.html_blocks import block_names
from selectolax.lexbor import LexborHTMLParser, LexborNode

from memroute.inputs.outline import Block, Heading, assemble, table_text
from memroute.records import Document

_NOT_CONTENT = "script, style, nav, noscript, template, svg, iframe, [role=navigation]"
_HEADINGS = {f"h{level}": level for level in range(1, 7)}
_BLOCK_TAGS = {*block_names, "pre"}
_INLINE_TAGS = {"a", "b", "br", "code", "del", "em", "i", "img", "kbd", "span", "strong", "sub", "sup", "u"}
_FRONT_MATTER = re.compile(r"\A---[ \t]*\n(?=[\w-]+:)(.*?\n)---[ \t]*\n", re.DOTALL)
_LINE_BREAK = "\0"  # stands for <br> while white space is collapsed; parsed text never holds it


def read_markdown(text: str, id: str) -> Document:
    title = ""
    if front := _FRONT_MATTER.match(text):
        text = text[front.end() :]
        if found := re.search(r"^title:(.*)", front[1], re.MULTILINE):
            title = found[1].strip().strip("\"'")
    markdown = MarkdownIt("commonmark").enable("table")
    tokens = markdown.parse(text)
    for token in (child for parent in tokens for child in parent.children or ()):
        tag = re.match(r"</?([\w-]+)", token.content) if token.type == "html_inline" else None
        if tag and tag[1].lower() not in _INLINE_TAGS | _BLOCK_TAGS:
            token.type = "text"  # a placeholder, such as <serial number>
    return read_html(markdown.renderer.render(tokens, markdown.options, {}), id, title)


def read_html(text: str, id: str, title: str = "") -> Document:
    tree = LexborHTMLParser(text)
    for node in reversed(tree.css(_NOT_CONTENT)):  # children before their parents
        node.decompose()
    if own_title := tree.css_first("head > title"):
        title = _collapse(own_title.text())
    return assemble(id, title, _blocks(tree.body) if tree.body else ())


def _blocks(node: LexborNode) -> Iterator[Block]:
    """Headings and paragraphs, with each run of inline text joined into one."""
    for inline, pieces in groupby(_pieces(node), key=lambda piece: isinstance(piece, str)):
        if inline:
            yield _collapse("".join(piece for piece in pieces if isinstance(piece, str)))
        else:
            yield from (block for piece in pieces if not isinstance(piece, str) for block in _block(piece))


def _pieces(node: LexborNode) -> Iterator[str | LexborNode]:
    for child in node.iter(include_text=True):
        if child.tag == "-text":
            yield child.text_content or ""
        elif child.tag == "br":
            yield _LINE_BREAK
        elif child.tag in _BLOCK_TAGS:
            yield child
        else:
            yield from _pieces(child)


def _block(node: LexborNode) -> Iterator[Block]:
    if node.tag in _HEADINGS:
        yield Heading(_flat(node).rstrip("¶ "), _HEADINGS[node.tag])
    elif node.tag == "pre":
        yield node.text().strip("\n")
    elif node.tag == "table" and not node.css_first("h1, h2, h3, td table"):  # those only lay out a page
        yield from (_flat(caption) for caption in node.css("caption"))
        yield _table(node)
    elif node.tag == "ol":
        start = node.attributes.get("start") or ""
        number = int(start) if re.fullmatch("[0-9]{1,9}", start) else 1
        for item in node.iter():
            blocks = [block for block in _blocks(item) if block]
            if item.tag == "li" and blocks and isinstance(blocks[0], str):
                blocks[0] = f"{number}. {blocks[0]}"
            number += item.tag == "li"
            yield from blocks
    else:
        yield from _blocks(node)


def _table(table: LexborNode) -> str:
    rows = [[cell for cell in row.iter() if cell.tag in ("td", "th")] for row in table.css("tr")]
    grid: list[dict[int, str]] = [{} for _ in rows]
    for index, cells in enumerate(rows):
        column = 0
        for cell in cells:
            while column in grid[index]:  # taken by a merged cell
                column += 1
            merged = dict.fromkeys(range(column, column + _span(cell, "colspan")), _flat(cell))
            for covered in grid[index : index + _span(cell, "rowspan")]:
                covered.update(merged)
    texts = [[row.get(column, "") for column in range(max(row, default=-1) + 1)] for row in grid]
    has_header = bool(rows) and all(cell.tag == "th" or not _flat(cell) for cell in rows[0])
    return table_text(texts, has_header=has_header or table.css_first("thead") is not None)


def _span(cell: LexborNode, attribute: str) -> int:
    value = cell.attributes.get(attribute) or ""
    return int(value) if re.fullmatch("[1-9][0-9]?", value) else 1


def _flat(node: LexborNode) -> str:
    texts = (block if isinstance(block, str) else block.text for block in _blocks(node))
    return _collapse(" ".join(texts))


def _collapse(text: str) -> str:
    lines = re.sub(r"[ \t\n\r\f]+", " ", text).split(_LINE_BREAK)
    return "\n".join(line.strip() for line in lines).strip()
