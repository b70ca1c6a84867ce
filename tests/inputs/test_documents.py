import docx
import pytest

from memroute.errors import InputError
from memroute.inputs import documents_from, find_documents, is_supported, load_documents
from memroute.records import Document, Section


def load(folder, name, content):
    (folder / name).write_text(content, encoding="utf-8")
    return load_documents(folder / name, name)[0]


def pdf(*pages, trailer=""):
    """A minimal PDF with the given lines on each page. PDFium rebuilds the missing index."""
    kids = " ".join(f"{3 + 2 * index} 0 R" for index in range(len(pages)))
    font = "<</Font<</F<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>>>>>"
    objects = ["<</Type/Catalog/Pages 2 0 R>>", f"<</Type/Pages/Kids[{kids}]/Count {len(pages)}>>"]
    for lines in pages:
        stream = "BT /F 12 Tf 14 TL 50 700 Td " + " ".join(f"({line})'" for line in lines) + " ET"
        page = f"/MediaBox[0 0 600 800]/Resources{font}/Contents {len(objects) + 2} 0 R"
        objects.append(f"<</Type/Page/Parent 2 0 R{page}>>")
        objects.append(f"<</Length {len(stream)}>>\nstream\n{stream}\nendstream")
    body = "".join(f"{number} 0 obj\n{text}\nendobj\n" for number, text in enumerate(objects, 1))
    return f"%PDF-1.4\n{body}trailer\n<</Root 1 0 R{trailer}>>\n%%EOF\n"


def test_a_folder_lists_every_visible_file_by_relative_path(tmp_path):
    for name in ("b.md", "a/c.PDF", "logo.png", ".hidden.md", ".git/x.txt", "~$lock.docx"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()
    found = [(id, is_supported(path)) for id, path in find_documents(tmp_path)]
    assert found == [("a/c.PDF", True), ("b.md", True), ("logo.png", False)]
    assert find_documents(tmp_path / "a/c.PDF") == [("c.PDF", tmp_path / "a/c.PDF")]
    with pytest.raises(InputError, match="no such file"):
        find_documents(tmp_path / "absent")


def test_markdown_is_split_at_headings_with_answerable_table_rows(tmp_path):
    text = (
        "# Guide\n\nSend **“½”** to\n<your-id>.\n\n```\n# no heading\n```\n\n3. Go\n4. Stop\n\n"
        "## Prices\n\n| Model | Price |\n|---|---|\n| Wren | $5 |\n"
    )
    assert load(tmp_path, "a.md", text) == Document(
        "a.md",
        "Guide",
        (
            Section("Send “½” to <your-id>.\n\n# no heading\n\n3. Go\n\n4. Stop", "Guide"),
            Section("Model: Wren; Price: $5", "Prices"),
        ),
    )


def test_front_matter_gives_the_title_and_is_not_text(tmp_path):
    document = load(tmp_path, "a.md", '---\ntitle: "Guide"\n---\nHello\n')
    assert document == Document("a.md", "Guide", (Section("Hello"),))


def test_html_keeps_its_content_and_drops_scripts_and_navigation(tmp_path):
    text = (
        "<title>Guide</title><nav>Home<script>x</script></nav><style>p{}</style><!-- no -->"
        "<div>One <b>bo</b>ld<br>R&amp;D<h2>Parts</h2><table><tr><th>Model<th>Part"
        "<tr><td rowspan=2>Wren<td>Bell<tr><td>Lamp</table></div>"
    )
    sections = (
        Section("One bold\nR&D"),
        Section("Model: Wren; Part: Bell\nModel: Wren; Part: Lamp", "Parts"),
    )
    assert load(tmp_path, "a.html", text) == Document("a.html", "Guide", sections)


def test_a_pdf_has_a_section_a_page_with_wrapped_lines_rejoined(tmp_path):
    first = [
        "Warranty",
        "The frame is covered against every manu-",
        "facturing fault for as long as",
        "you own it.",
    ]
    assert load(tmp_path, "a.pdf", pdf(first, [], ["End"])).sections == (
        Section(
            "Warranty\nThe frame is covered against every manufacturing fault for as long as you own it.",
            page=1,
        ),
        Section("End", page=3),
    )


def test_a_word_file_keeps_its_tables_in_order(tmp_path):
    file = docx.Document()
    file.add_heading("Guide", 1)
    file.add_paragraph("Before")
    for row, texts in zip(file.add_table(2, 3).rows, ["ABC", "123"], strict=True):
        for cell, text in zip(row.cells, texts, strict=True):
            cell.text = text
    file.add_paragraph("After")
    file.save(tmp_path / "a.docx")
    section = Section("Before\n\nA: 1; B: 2; C: 3\n\nAfter", "Guide")
    assert load_documents(tmp_path / "a.docx", "a") == [Document("a", "Guide", (section,))]


ENCRYPTION = f"/Encrypt<</Filter/Standard/V 1/R 2/P -4/O<{'1' * 64}>/U<{'2' * 64}>>>/ID[<00><00>]"


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("scan.pdf", pdf([]), "scanned"),
        ("locked.pdf", pdf(["Hi"], trailer=ENCRYPTION), "encrypted"),
        ("broken.pdf", "Hello", "damaged"),
        ("broken.docx", "Hello", "damaged"),
        ("blank.txt", " \n", "no body text"),
        ("app.html", "<script>start()</script>", "no body text"),
        ("deep.html", "<div>" * 2000, "nested too deeply"),
        ("logo.png", "x", "not a known kind"),
    ],
    ids=lambda value: value[:12],
)
def test_an_unreadable_document_is_named_with_the_cause(tmp_path, name, content, cause):
    with pytest.raises(InputError, match=f"{name}: .*{cause}"):
        load(tmp_path, name, content)


def test_json_lines_documents_keep_their_own_ids(tmp_path):
    document = load(tmp_path, "a.jsonl", '{"_id": 7, "title": "T", "text": "Hi"}\n')
    assert document == Document("7", "T", (Section("Hi"),))


def test_two_documents_cannot_share_an_id():
    with pytest.raises(InputError, match=r"item 2: .*item 1"):
        documents_from([{"id": "a", "text": "One"}, {"id": "a", "text": "Two"}])
