from fractions import Fraction

import pytest

import goap

CLEAN = "from,to,km\nBonn,Köln,30.5\nKöln,Bonn,1200\n"
KM = {("Bonn", "Köln"): Fraction("30.5"), ("Köln", "Bonn"): 1200}


@pytest.fixture
def table(write, load):
    def table(name, content, options=""):
        write("table.csv", content if isinstance(content, bytes) else content.encode())
        problem = load(f"""
            types: {{town: [Bonn, Köln], van: [v1, v2]}}
            state:
              km[town, town]: number
              road[town, town]: bool
              open[town]: bool
              stock[van, town]: int
              at[van]: town
            init:
              {name}: {{csv: table.csv, {options}}}
        """)
        return problem.state[name].entries

    return table


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        CLEAN.encode("utf-8-sig"),
        CLEAN.encode("cp1252"),
        CLEAN.replace(",", "\t").replace("\n", "\r\n").encode("utf-16"),
        "from;to;km\nBonn;Köln;30,5\nKöln;Bonn;1.200\n",
        "sep=|\n" + CLEAN.replace(",", "|"),
        "Distances, 2024,\nFor Bonn\n,,\n" + CLEAN.replace("\n", "\n\n"),
        ' FROM , To ,"Km" \n Bonn , Köln , 30.5\nKöln,Bonn,"1,200.00"\n',
        "km,to,note,from,year\n30.5,Köln,,Bonn,1990\n1 200,Bonn,new,Köln,2001\n",
        ",a,b,length\n0,Bonn,Köln,30.5\n1,Köln,Bonn,1.2E+03\n",
        "Bonn,Köln,30.5\nKöln,Bonn,1200\n",
        "id,toTown,From town,length,road\n1,Köln,Bonn,30.5,A555\n2,Bonn,Köln,1200,B9\n",
        CLEAN + "from,to,km\nBonn,Bonn,\n",
        CLEAN.replace("ö", "o\u0308"),
        "BONN,town,KÖLN,Remarks\n,Bonn,30.5,ferry\n1200,Köln,,\n",
        ",Bonn,Köln\nBonn,,30.5\nKöln,1200,\n",
        "Distances\n;km;Köln;Bonn\n;Bonn;30,5\n;Köln;;1200\n",
    ],
)
def test_a_table_reads_the_same_however_it_was_saved(table, content):
    assert table("km", content) == KM


def test_options_settle_what_is_ambiguous(table):
    content = "a;b;miles;length\nKöln;Bonn;19;30,500\nBonn;Köln;750;1.200\n"
    assert table("km", content, "columns: [b, a], value: length, decimal: ','") == KM


@pytest.mark.parametrize(
    ("name", "content", "options", "entries"),
    [
        ("road", "from,to\nBonn,Köln\n", "", {("Bonn", "Köln"): True}),
        ("road", CLEAN, "", dict.fromkeys(KM, True)),
        ("road", "from,to\n", "", {}),
        ("open", "Towns\nBonn\n", "", {("Bonn",): True}),
        ("open", "town,x\nBonn,YES\nKöln,0\n", "value: x", {("Bonn",): True, ("Köln",): False}),
        ("open", "town,note\nBonn,checked\n", "value: true", {("Bonn",): True}),
        ("stock", "place,n,vehicle\nBonn,3,v2\n", "", {("v2", "Bonn"): 3}),
        ("at", "town,van\nKöln,v1\n", "", {("v1",): "Köln"}),
    ],
)
def test_other_kinds_of_table(table, name, content, options, entries):
    assert table(name, content, options) == entries


@pytest.mark.parametrize(
    ("name", "content", "options", "line", "cause"),
    [
        ("km", CLEAN.replace("Bonn,K", "Bon,K"), "", 2, "did you mean 'Bonn'"),
        ("km", "a,b,c\nxx,yy,1\nKöln,Bonn,2\n", "", 2, "unknown town 'xx'"),
        ("km", "xx,yy,1\nKöln,Bonn,2\n", "", 1, "unknown town 'xx'"),
        ("road", "Bon,Kölln\nKöln,Bonn\n", "", 1, "did you mean 'Bonn'"),
        ("road", "a,b\nBonn\nKöln,Bonn\n", "", 2, "this cell is empty"),
        ("road", "Bonn\nKöln,Bonn\n", "", 2, "2 cells"),
        ("open", "Berlin\nBonn\n", "", 1, "unknown town 'Berlin'"),
        ("km", ",Bonn,Kölln\nBonn,1,2\n", "", 1, "did you mean 'Köln'"),
        ("km", "Bonn,Bonn,0\n" + CLEAN, "value: km", 1, "above the header"),
        ("km", CLEAN + "Bonn,Köln,31\n", "", 4, "given twice"),
        ("km", CLEAN + "Bonn,Bonn,3,5\n", "", 4, "4 cells"),
        ("km", CLEAN + "Bonn,Bonn,n/a\n", "", 4, "not a number"),
        ("km", CLEAN + 'Bonn,Bonn,"3,5"\n', "", 4, "decimal mark is '.'"),
        ("km", CLEAN + 'Bonn,Bonn,"3\n', "", 4, "quote"),
        ("km", "from;to;km\nBonn;Köln;1.200\n", "", 2, "`decimal:"),
        ("km", "from,to,a,b\nBonn,Köln,1,2\n", "", 1, "name it with `value`"),
        ("km", "a,b,c,km\nBonn,Köln,Bonn,2\n", "", 1, "choose with `columns`"),
        ("km", "from,to\nBonn,Köln\n", "", 2, "no column for the values"),
        ("km", CLEAN, "columns: [form, to]", 1, "did you mean 'from'"),
        ("open", "town,status\nBonn,shut\n", "", 1, "`value: true`"),
        ("stock", "van,town,stock\nv1,Bonn,1.5\n", "", 2, "whole number"),
        ("km", "id,from,to,length\n1,Bonn,Köln,30 km\n", "", 2, "'30 km' is not a number"),
        ("km", "from,to,length,lanes\nBonn,Köln,30 km,3\n", "", 1, "name it with `value`"),
        ("road", "from,to,closed\nBonn,Köln,yes\n", "", 1, "name it with `value`"),
        ("km", "", "", 0, "empty"),
    ],
)
def test_no_row_is_skipped_or_guessed_at(table, name, content, options, line, cause):
    with pytest.raises(goap.InputError) as caught:
        table(name, content, options)
    assert cause in caught.value.reason
    assert caught.value.place.file.endswith("table.csv")
    assert caught.value.place.line == line


def test_objects_come_from_a_column(write, load, refusal):
    write("orders.csv", "Orders by town\n\nOrder;Town\n7;Bonn\n8;Köln\n9;Bonn\n")
    types = load("types: {town: {csv: orders.csv}, job: {csv: orders.csv, column: order}}").types
    assert types["town"].objects == ("Bonn", "Köln")
    assert types["job"].objects == ("7", "8", "9")
    write("sums.csv", "town,people\nBonn,3\nTotal,3\n")
    assert "row of totals" in refusal("types: {town: {csv: sums.csv}}").reason
    write("noted.csv", "town,people\nBonn,3\n\nExported on Monday\n")
    assert "looks like a note" in refusal("types: {town: {csv: noted.csv}}").reason
    assert "with `column`" in refusal("types: {job: {csv: orders.csv}}").reason
