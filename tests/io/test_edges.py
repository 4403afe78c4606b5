"""Lists of edges, as people save them."""

import pytest

import perturbmax as pm
from perturbmax.io.tables import read_edges


@pytest.mark.parametrize(
    "text",
    [
        "0 1\n1 2\n1 3\n",
        "# Directed graph\n# FromNodeId\tToNodeId\n10\t20\n20\t30\n20\t10\n20\t40\n",
        "0 1 {}\n1 2 {'weight': 2, 'kind': 'a b'}\n1 3 {}\n",
        "1 2 0.5\r\n\r\n2  3  1e-3  % heavy\r\n2 4 7",
        "\ufeffu,v\n0,1\n1,2\n1,3\n,\n",
        ",source,target\n0,0.0,1.0\n1,1.0,2.0\n2,1.0,3.0\n",
        "sep=;\nFrom;To;Weight\nAnn Lee;Bob;0,5\nBob;Cy;1\nBob;Di;2\n",
        '"Lee, Ann",Bob\nBob,Cy\nBob,Di\n',
        "head neck\nneck arm\nneck chest\n",
        "c a star\np edge 4 3\ne 1 2\ne 2 3\ne 2 4\n",
        "My graph,,\n,,\nweight,target,source,kind\n0.5,b,a,x\n1.5,c,b,y\n2,d,b,z\n",
        "A report, with a title\nleft right\n0 1\n1\t2\n1 3\n",
        "a,café noir\ncafe\u0301\u00a0noir,c\ncafé noir,d\n",
        "gene1 gene2\ngene2 gene3\ngene2 gene4\n",
        "0 1 0,5\n1 2 1,5\n1 3 2,5\n",
        "0 hub\nhub 2\nhub 3\n",
    ],
)
def test_each_way_to_save_a_star_reads_alike(tmp_path, text):
    (tmp_path / "g").write_bytes(text.encode())
    assert read_edges(tmp_path / "g").tolist() == [[0, 1], [1, 2], [1, 3]]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "g: holds no edges"),
        ("source,target\n", "g: holds no edges"),
        ("0 1\n2\n", "g, line 2: expected"),
        ("0.5,0,1\n", "g, line 1: 0.5 is neither a node"),
        ("id,from,to\n0,a,b\n1,b\n", "g, line 3: expected"),
        ("0 1 2 3\n", "g, line 1: expected"),
        ("0 1\n\n2 2\n", "g, line 3: the edge joins 2 to itself"),
    ],
)
def test_a_bad_line_is_named(tmp_path, text, cause):
    (tmp_path / "g").write_text(text)
    with pytest.raises(pm.InvalidInputError, match=cause):
        read_edges(tmp_path / "g")
