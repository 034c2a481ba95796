import csv
import io

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import seaspike
from seaspike import InputError
from seaspike.files import regular
from seaspike.files.table import read_table

CLEAN = "I,Q\n1.5,-0.25\n-3,4.125\n1250.5,6\n"
VALUES = [[1.5, -0.25], [-3, 4.125], [1250.5, 6]]
GERMAN = CLEAN.replace(",", ";").replace(".", ",")

SAVED = {
    "clean": CLEAN,
    "semicolons": CLEAN.replace(",", ";"),
    "decimal commas": GERMAN,
    "spaces after commas": CLEAN.replace(",", ", "),
    "tabs": CLEAN.replace(",", "\t"),
    "tabs and decimal commas": GERMAN.replace(";", "\t"),
    "spaces and decimal commas": GERMAN.replace(";", "  "),
    "quoted decimal commas": 'I,Q\n"1,5","-0,25"\n-3,"4,125"\n"1250,5",6\n',
    "byte-order mark": "\ufeff" + CLEAN,
    "utf-16": CLEAN.encode("utf-16"),
    "windows-1252": ("Île d'Yeu, 12°\n" + CLEAN).encode("cp1252"),
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "blank rows": "\n" + CLEAN.replace("\n", "\n\n,\n"),
    "title": "Pier radar, run 3\nFrequency,9.4e9\n\n" + CLEAN,
    "padded title": "Run 3;\n;\n" + GERMAN,
    "title and no header": "Pier radar at dawn\n1.5 -0.25\n-3 4.125\n1250.5 6",
    "lower case": CLEAN.lower(),
    "other names": CLEAN.replace("I,Q", " Real part , IMAG PART "),
    "units": CLEAN.replace("I,Q", "I (V),Q (V)").replace(",", " "),
    "a row of units": CLEAN.replace("I,Q", "I,Q\nmV,mV"),
    "a line break in a name": CLEAN.replace("I,Q", '"I\n(V)","Q\n(V)"'),
    "comments": "% from MATLAB\n# " + CLEAN.replace("\n-3", "\n# gain up\n-3"),
    "no header": CLEAN[4:],
    "swapped": "Q,I\n-0.25,1.5\n4.125,-3\n6,1250.5",
    "trailing separators": CLEAN.replace("\n", ",,\n"),
    "a margin": "".join(f",{line}\n" for line in CLEAN.splitlines()),
    "an index": ",I,Q\n0,1.5,-0.25\n1,-3,4.125\n2,1250.5,6",
    "numbered columns": "0,1\n1.5,-0.25\n-3.0,4.125\n1250.5,6.0",
    "numbered columns and an index": ",0,1\n0,1.5,-0.25\n1,-3,4.125\n2,1250.5,6",
    "one channel": "channel,I,Q\n2,1.5,-0.25\n2,-3,4.125\n2,1250.5,6",
    "text columns": 'at,I,Q,note\n2 Jan 10:00,1.5,-0.25,\n2 Jan 10:01,-3,4.125,"a, b"\nx,1250.5,6',
    "a stray quote": 'I,Q,note\n1.5,-0.25,calm\n-3,4.125,"\n1250.5,6,swell',
    "a row of one hard space": "n I Q\nx 1.5 -0.25\n\u00a0\nx -3 4.125\nx 1250.5 6",
    "totals": CLEAN + "Total,9.875\n",
    "thousands commas": CLEAN.replace("1250.5", '"1,250.5"'),
    "thousands points": GERMAN.replace("1250", "1.250"),
    "thousands spaces": GERMAN.replace("1250", "1\u00a0250"),
    "windows-1252 spaces": GERMAN.replace("1250", "1\u00a0250").encode("cp1252"),
    "utf-16 with no mark": CLEAN.encode("utf-16-le"),
    "negatives in brackets": CLEAN.replace("-0.25", "(0.25)").replace("-3", "(3)"),
    "closing words": CLEAN + "\nEND data\n-----\nExported 3 rows, by the logger\nMax,1250.5\n",
    "closing words between spaces": CLEAN.replace(",", " ") + "END of 3 rows\n",
    "a bad cell in another column": "t,I,Q\n0,1.5,-0.25\noops,-3,4.125\n2,1250.5,6",
    "minus signs": CLEAN.replace("-", "\u2212"),
}


@pytest.fixture
def samples_of(tmp_path):
    def read(content, **options):
        (path := tmp_path / "x.csv").write_bytes(
            content if isinstance(content, bytes) else content.encode()
        )
        return seaspike.read(path, **options).iq

    return read


@pytest.mark.parametrize("name", SAVED)
def test_a_file_as_people_save_it_gives_the_clean_result(name, samples_of):
    np.testing.assert_array_equal(samples_of(SAVED[name]), [np.dot(VALUES, [1, 1j])])


@pytest.mark.parametrize("cell", ["", "n/a", "NaN", "inf", "#DIV/0!", "about 2", "(3)", "1.2.3"])
@pytest.mark.parametrize("row", [0, 2, 4])
@pytest.mark.parametrize("form", ["I,Q\n{}", "{}"])
def test_a_damaged_cell_is_refused_by_its_line(cell, row, form, samples_of):
    rows = [f"{cell if at == row else 2.5 - at},-0.{at}" for at in range(5)]
    with pytest.raises(InputError, match=f"line {row + 1 + form.count('I')}, column"):
        samples_of(form.format("\n".join(rows)))


@pytest.mark.parametrize(
    "cell", ["about -50.3", "about 2", "peak -5", "-50.3 dB", "<-90", "(3)", "1..5"]
)
@pytest.mark.parametrize("header", ["", "power\n"])
def test_a_damaged_first_value_is_not_taken_for_a_header(cell, header, samples_of):
    with pytest.raises(InputError, match=f"line {1 + bool(header)}"):
        samples_of(f"{header}{cell}\n-48.5\n-51\n-49.25\n")


@pytest.mark.parametrize("name", ["Run 3", "ch1", "Mast 12.5 m", "RCS 9.4 GHz", "2.1.2027", "v1.2"])
def test_a_header_may_hold_a_number(name, samples_of):
    assert samples_of(f"{name}\n-48.5\n-51\n-49.25\n").tolist() == [[-48.5, -51, -49.25]]


def test_a_column_that_pandas_wrote_with_its_index(samples_of):
    assert samples_of(",0\n0,2.5\n1,0.5\n2,1.5\n").tolist() == [[2.5, 0.5, 1.5]]


def test_a_first_sample_of_0_and_1_is_kept_among_whole_numbers(samples_of):
    assert samples_of("0,1\n3,-2\n-1,4\n").tolist() == [[1j, 3 - 2j, -1 + 4j]]


def test_a_lone_0_above_one_column_is_a_sample(samples_of):
    assert samples_of("0\n2.5\n0.5\n1.5\n").tolist() == [[0, 2.5, 0.5, 1.5]]


def test_many_channels_are_not_run_together(samples_of):
    rows = [f"{rx},{at}.5,{rx}" for at in (3, 1, 2) for rx in range(12)]
    content = "\n".join(["rx,I,Q", *rows])
    with pytest.raises(seaspike.SettingError, match="choose a channel"):
        samples_of(content)
    assert samples_of(content, channel=11).tolist() == [[3.5 + 11j, 1.5 + 11j, 2.5 + 11j]]


def long_rows(form):
    values = np.random.default_rng(0).normal(size=(6000, 2)) * [1e-9, 1e20]
    return values, [form.format(*row) for row in values.tolist()]


@pytest.fixture
def as_if_long(monkeypatch):
    monkeypatch.setattr(regular, "_LONG_BYTES", 1000)


@pytest.mark.usefixtures("as_if_long")
@pytest.mark.parametrize(
    "form", ["{},{}", "{} {}", "{:+},{:+}", "é 1,{},{}", "{};x;{};y", '"a,b",{},{}', "{:30} {}"]
)
@pytest.mark.parametrize("aside", [[], [""], ["# a,1,2"], [" % a,1,2"]])
def test_a_long_table_is_read_exactly(form, aside):
    values, rows = long_rows(form)
    rows[5002:5002] = aside
    table = read_table("\r\n".join(rows).encode())
    np.testing.assert_array_equal(table.columns(table.numeric), values)


@pytest.mark.usefixtures("as_if_long")
@pytest.mark.parametrize(
    "damage", ["1\n2,3,4", "true,1", "null,1", "[1,2]", "1,", "1 2,3", "1e999,1", "1_0,2"]
)
@pytest.mark.parametrize("before", ["", "at,"])
def test_damage_deep_in_a_long_table_is_refused_by_its_line(damage, before, samples_of):
    _, rows = long_rows(before + "{},{}")
    rows[5002] = before + damage.replace("\n", "\n" + before)
    with pytest.raises(InputError, match=r"line 500[45]"):
        samples_of("\n".join(["note," * bool(before) + "I,Q", *rows]))


def test_rows_are_laid_out_by_their_range_and_channel(samples_of):
    rows = [f"{ch},{7.5 * (at % 3)},{at % 4},{ch}" for at in range(6) for ch in (1, 2)]
    read = samples_of("\n".join(["channel,Range (m),I,Q", *rows]), channel=2)
    np.testing.assert_array_equal(read, np.add([[0, 1, 2], [3, 0, 1]], 2j))


def test_columns_beside_numbered_cells_are_not_cells(samples_of):
    power = np.random.default_rng(0).exponential(size=(3, 8))
    rows = [["azimuth", *(f"range_{c}" for c in range(8)), "gain_db"]]
    rows += [[azimuth, *row, 30] for azimuth, row in zip((350, 0, 10), power, strict=True)]
    content = "\n".join(",".join(map(str, row)) for row in rows)
    np.testing.assert_array_equal(samples_of(content), power)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (CLEAN + "7", "line 5, column Q is empty"),
        (CLEAN + "Rows,3", "line 5, column I: 'Rows'"),
        (CLEAN + "n/a", "line 5, column I is empty"),
        ("t,db\n0,1.5\nSubtotal,1.5\n1,2.5\n2,0.5", "line 3, column t: 'Subtotal'"),
        (CLEAN + "7,8,9", "line 5 has 3 fields"),
        (CLEAN.replace(",", " ") + "7", "line 5 has 1 field,"),
        ("I,Q\n1.5,\n2.5,\n", "column Q holds no numbers"),
        ("at,db\n10:00,n/a\n10:01,2.5\n10:02,1.5", "line 2, column db"),
        ("a,b\n1.5,2\n0.5,3", "variable.*2 rows: a; b"),
        ("I1,Q1,I2,Q2\n1,2,3,4\n4,3,2,1", "variable.*I1,Q1; I2,Q2"),
        ("0 0.5\n1 0.1\n2 0.7", "variable"),
        ("".join(f"{1500 - 7.5 * at},0.{at % 3}\n" for at in range(9)), "variable"),
        ("".join(f"{at % 10},0.{at % 3}\n" for at in range(20)), "variable"),
        ("I,Q,I,Q\n1,2,3,4\n4,3,2,1", "several columns have one name"),
        ("pol,I,Q\nHH,1,2\nVV,3,4\nHH,5,6\nVV,7,8", "channel: column pol has hh, vv"),
        (",".join(f"{p}{c}" for p in "hv" for c in range(8)) + "\n" + "1," * 16, "h# and v#"),
        ("frame,I,Q\n0,1,2\n0,3,4\n1,5,6", "frame 1 has 1 row,"),
        ("frame,cell,I,Q\n0,0,1,2\n0,1,3,4\n1,0,5,6\n1,2,5,6", "every cell"),
    ],
)
def test_a_table_that_cannot_be_read_one_way_is_refused(content, cause, samples_of):
    with pytest.raises(seaspike.SeaspikeError, match=cause):
        samples_of(content)


@pytest.mark.parametrize(
    ("content", "point", "comma"),
    [
        (b"12,5\n-3,25", [[12, 5], [-3, 25]], [[12.5], [-3.25]]),
        (b"1,234\t5\n7\t2,500", [[1234, 5], [7, 2500]], [[1.234, 5], [7, 2.5]]),
        (b"1.234;5\n7;2.500", [[1.234, 5], [7, 2.5]], [[1234, 5], [7, 2500]]),
    ],
)
def test_a_mark_that_reads_both_ways_needs_the_option(content, point, comma):
    with pytest.raises(InputError, match="set decimal"):
        read_table(content)
    assert read_table(content, decimal=".").values.tolist() == point
    assert read_table(content, decimal=",").values.tolist() == comma


@pytest.mark.parametrize("content", [b"1, 2, 3\n4, 5, 6", b"1 ,2 ,3\n4 ,5 ,6", b"1,2,3\n4,5,6"])
def test_commas_between_whole_numbers(content):
    assert read_table(content).values.tolist() == [[1, 2, 3], [4, 5, 6]]


def test_complex_numbers_as_matlab_shows_them(samples_of):
    content = "a,b\n1.5 - 2i,1+0j\n3 + 4I,-1-1i\n"
    assert samples_of(content, variable="a").tolist() == [[1.5 - 2j, 3 + 4j]]
    with pytest.raises(InputError, match="'1 5i' is not a number"):
        samples_of(content + "1 5i,2i", variable="a")


def test_a_table_keeps_its_title_names_and_text():
    table = read_table(b"Drone, 7 GHz, HH\n# range 40 m\nlabel;RCS (dBsm)\nup;-12,5\ndown;-3\n")
    assert table.title == ["Drone, 7 GHz, HH", "range 40 m"]
    text = {column: list(cells()) for column, cells in table.text.items()}
    assert (table.names, text) == (["label", "RCS (dBsm)"], {0: ["up", "down"]})
    assert table.column("rcs").tolist() == table.column(1).tolist() == [-12.5, -3]
    with pytest.raises(InputError, match="holds text"):
        table.column("label")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be", "cp1252"])
@pytest.mark.parametrize("name", ["RCS (m²)", "I (µV)", "Größe \N{EN DASH} 12°", "a\u00a0b"])
@pytest.mark.parametrize("rows", [2, 400])
def test_names_are_the_same_in_every_encoding(encoding, name, rows):
    assert read_table((f"t;{name}\n" + "1;2,5\n" * rows).encode(encoding)).names == ["t", name]


@pytest.mark.usefixtures("as_if_long")
def test_a_stray_quote_in_a_long_table_loses_no_row():
    values, rows = long_rows("{},{},calm")
    rows[10], rows[20] = (rows[at].replace("calm", '"') for at in (10, 20))
    np.testing.assert_array_equal(read_table("\n".join(rows).encode()).columns([0, 1]), values)


def test_columns_are_chosen_by_name_or_number(samples_of):
    content = "a,b,c\n3,2,1\n1,5,4\n"
    assert samples_of(content, variable="C,a").tolist() == [[1 + 3j, 4 + 1j]]
    assert samples_of(content, variable=1).tolist() == [[2, 5]]


def test_a_table_of_values_is_a_row_a_frame_without_its_index(samples_of):
    power = np.random.default_rng(0).exponential(size=(3, 10))
    rows = [["", *range(10)], *([at, *row] for at, row in enumerate(power.tolist()))]
    content = "\n".join(",".join(map(str, row)) for row in rows)
    np.testing.assert_array_equal(samples_of(content), power)
    np.testing.assert_array_equal(samples_of(content, range_axis=0), power.T)
    numbered = "\n".join(line.partition(",")[2] for line in content.splitlines())
    np.testing.assert_array_equal(samples_of(numbered), power)


def test_a_first_frame_that_begins_with_a_ramp_is_no_header(samples_of):
    video = np.random.default_rng(0).integers(256, size=(3, 32))
    video[0, :9] = range(9)
    content = "\n".join(",".join(map(str, row)) for row in video)
    np.testing.assert_array_equal(samples_of(content), video)


def test_numbered_columns_of_i_and_q_are_put_in_order(samples_of):
    cells = [3, 10, 0, 9, 1, 2, 4, 5, 6, 7, 8]
    content = ",".join(f"I{c},Q{c}" for c in cells) + "\n" + ",".join(f"{c},1" for c in cells)
    assert samples_of(content).tolist() == [[cell + 1j for cell in range(11)]]


def test_numbered_columns_of_video_are_put_in_order(samples_of):
    cells = [3, 10, 0, 9, 1, 2, 4, 5, 6, 7, 8]
    content = ",".join(f"c{c}" for c in cells) + "\n" + ",".join(f"{c}.5" for c in cells)
    assert samples_of(content).tolist() == [[cell + 0.5 for cell in range(11)]]


def test_a_thousands_mark_that_could_be_a_separator_is_not_guessed():
    with pytest.raises(InputError, match="add a header"):
        read_table(b"6,122.76\n7,301.50\n", decimal=".")


@settings(derandomize=True, deadline=None, max_examples=400, database=None)
@given(
    seed=st.integers(0, 1000),
    shape=st.tuples(st.sampled_from([1, 2, 5, 150]), st.integers(1, 4)),
    scale=st.sampled_from([1e-3, 1, 30, 3000]),
    style=st.sampled_from([".0f", ".1f", ".3f", ".6e", ",.2f"]),
    separator=st.sampled_from(",;\t| "),
    comma=st.booleans(),
    header=st.booleans(),
    title=st.sampled_from([[], [["Sea state three"], []], [["# run 7"]]]),
)
def test_no_table_is_misread(seed, shape, scale, style, separator, comma, header, title):
    numbers = np.random.default_rng(seed).normal(size=shape) * scale
    rows = [[format(number, style) for number in row] for row in numbers]
    expected = [[float(field.replace(",", "")) for field in row] for row in rows]
    comma &= style != ".0f"  # whole numbers have no decimal mark to name
    if comma:
        rows = [[field.translate(str.maketrans(",.", ".,")) for field in row] for row in rows]
    text = io.StringIO()
    csv.writer(text, delimiter=separator).writerows(title + ["abcd"[: shape[1]]] * header + rows)
    try:
        table = read_table(text.getvalue().encode())
    except InputError as error:
        if "set decimal" not in str(error):
            raise
        try:
            table = read_table(text.getvalue().encode(), decimal="," if comma else ".")
        except InputError as error:
            if "add a header" not in str(error):
                raise
            return  # as for 6,122.76, which no decimal mark settles
    assert table.values.tolist() == expected
