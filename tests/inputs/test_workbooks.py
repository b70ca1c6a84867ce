from datetime import UTC, date, datetime, time

import pytest
from openpyxl import Workbook

from memroute.errors import InputError
from memroute.inputs import TableOptions, load_facts


def workbook(folder, value, number_format="General", column="answer"):
    book = Workbook()
    book.active.append(["Our FAQ"])
    book.active.append([column, "question", "a"])
    book.active.append([value, "What?", "Fallback"])
    book.active["A3"].number_format = number_format
    book.save(folder / "a.xlsx")
    return folder / "a.xlsx"


@pytest.mark.parametrize(
    ("value", "number_format", "shown"),
    [
        ("007", "@", "007"),
        (42, "General", "42"),
        (0.1 + 0.2, "General", "0.3"),
        (True, "General", "TRUE"),
        (1.1, "0.00", "1.10"),
        (2.675, "0.00", "2.68"),
        (7, "000", "007"),
        (0.15, "0%", "15%"),
        (5, '"$"#,##0.00', "$5.00"),
        (-1234, r'"$"#,##0_);[Red]\("$"#,##0\)', "($1,234)"),
        (9.5, r"#,##0.00\ [$€-407]", "9.50 €"),
        (17, '0" kg"', "17 kg"),
        (date(2027, 2, 1), "yyyy-mm-dd", "2027-02-01"),
        (time(9, 30), "h:mm", "9:30"),
    ],
)
def test_an_answer_is_what_the_cell_displays(tmp_path, value, number_format, shown):
    assert load_facts(workbook(tmp_path, value, number_format))[0].answer == shown


@pytest.mark.parametrize(
    ("value", "number_format"),
    [
        (date(2027, 2, 1), "mm-dd-yy"),
        (0.5, "# ?/?"),
        (5000, "#,##0,"),
        (12345678901234567, "General"),
        ("#N/A", "General"),
        ("=1+1", "General"),
    ],
)
def test_a_cell_with_no_sure_text_is_named_but_only_when_used(tmp_path, value, number_format):
    with pytest.raises(InputError, match=r"row 3: .*A3"):
        load_facts(workbook(tmp_path, value, number_format))
    assert load_facts(workbook(tmp_path, value, number_format, column="notes"))


def test_a_date_cell_sets_the_expiry_in_any_format(tmp_path):
    (fact,) = load_facts(workbook(tmp_path, date(2027, 2, 1), "dd/mm/yyyy", column="expires"))
    assert fact.expires == datetime.combine(date(2027, 2, 1), time.max, UTC)


def test_a_second_sheet_of_facts_is_never_dropped_silently(tmp_path):
    book, path = Workbook(), tmp_path / "a.xlsx"
    for name in ("Old", "New"):
        sheet = book.create_sheet(name)
        sheet.append(["q", "a"])
        sheet.append(["Which?", name])
    book.save(path)
    with pytest.raises(InputError, match=r"'Old', 'New'.*--sheet"):
        load_facts(path)
    assert load_facts(path, TableOptions(sheet="new"))[0].answer == "New"
