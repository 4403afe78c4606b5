import struct
import zlib

import numpy as np
import pytest
from PIL import Image
from scipy import stats
from sklearn.metrics import roc_auc_score
from support import CASES, EXPECTED

from perturbmax.experiments import _photographs
from perturbmax.segmentation import Strokes, read_image, read_strokes, segment

TRUTH = np.hypot(*(np.indices((40, 60)) - np.array([20, 25])[:, None, None])) < 12
PHOTO = (
    np.where(TRUTH[..., None], [200, 60, 50], [50, 70, 170]) + np.random.default_rng(0).integers(20, size=(40, 60, 3))
).astype(np.uint8)
INDICES = np.zeros((40, 60), np.uint8)
INDICES[18:22, 20:30], INDICES[2:6, 5:55] = 1, 2


def on(ground, colours=((255, 0, 0), (0, 0, 255))):
    pixels = np.broadcast_to(ground, (40, 60, np.shape(ground)[-1])).astype(np.uint8)
    for index, colour in enumerate(colours, 1):
        pixels[index == INDICES] = (*colour, 255)[: pixels.shape[2]]
    return Image.fromarray(pixels)


def palette(*colours):
    image = Image.fromarray(INDICES)
    image.putpalette([channel for colour in colours for channel in colour])
    return image


@pytest.mark.parametrize("name", [name for name, case in EXPECTED.items() if "image" in case])
def test_each_case(cli, tmp_path, name):
    case = EXPECTED[name]
    status, out, error = cli(
        "segment", CASES / case["image"], "--scribbles", CASES / case["scribbles"], "--out", tmp_path / "o"
    )
    if "error" in case:
        assert (status, error.count("\n"), case["error"] in error, (tmp_path / "o").exists()) == (2, 1, True, False)
        return
    assert (status, "entropy bound" in out, "red is object" in error) == (0, True, True)
    np.testing.assert_array_equal(Image.open(tmp_path / "o/mask.png"), Image.open(CASES / case["mask"]))
    assert [Image.open(path).size for path in (tmp_path / "o").iterdir()] == [(12, 8)] * 4


@pytest.mark.parametrize(
    ("drawn", "options"),
    [
        (on((255, 255, 255)), {}),
        (on((0, 0, 0), ((237, 28, 36), (0, 162, 232))), {}),
        (on((255, 0, 0, 0)), {}),
        (on(PHOTO), {}),
        (on((255, 255, 255)).convert("CMYK"), {}),
        (palette((0, 0, 0), (255, 255, 207), (219, 0, 0), (0, 0, 219)), {}),
        (Image.fromarray(INDICES), {}),
        (on((0, 0, 0), ((0, 255, 0), (255, 255, 0))), {"foreground": "lime", "background": "255,255,0"}),
        (on((0, 0, 0), ((0, 0, 255), (255, 0, 0))), {"foreground": "blue", "background": "red"}),
        (Image.fromarray(INDICES * 100), {"foreground": "100", "background": 200}),
    ],
)
def test_strokes_as_people_make_them(drawn, options):
    strokes = read_strokes(drawn, PHOTO, **options)
    np.testing.assert_array_equal(strokes.foreground + 2 * strokes.background, INDICES)


@pytest.mark.parametrize("mode", ["RGB", "RGBA", "CMYK", "L", "P", "I;16"])
def test_photographs_of_any_mode(tmp_path, mode):
    image = (
        Image.fromarray(PHOTO[..., 0].astype(np.uint16) * 257)
        if mode == "I;16"
        else Image.fromarray(PHOTO).convert(mode)
    )
    image.save(tmp_path / "p.tiff")
    assert (segment(tmp_path / "p.tiff", INDICES, samples=2).mask == TRUTH).mean() > 0.99


def test_a_box_and_hard_constraints():
    assert (segment(PHOTO, box=(8, 4, 42, 36), samples=2).mask == TRUTH).mean() > 0.99
    contrary = Strokes(
        (INDICES == 1) | np.eye(40, 60, 55, dtype=bool), (INDICES == 2) | np.eye(40, 60, dtype=bool) & (INDICES == 0)
    )
    result = segment(PHOTO, contrary, samples=3)
    assert result.mask[contrary.foreground].all()
    assert not result.mask[contrary.background].any()
    assert not result.uncertainty[contrary.foreground | contrary.background].any()


def test_a_box_ends_before_its_right_and_bottom_and_yields_to_an_object_stroke():
    stray = np.zeros((40, 60), bool)
    stray[20, 36] = True
    strokes = Strokes((INDICES == 1) | stray, INDICES == 2)
    expected = stray.copy()
    expected[:31, :36] = TRUTH[:31, :36]  # the disc has one more row and one more column
    np.testing.assert_array_equal(segment(PHOTO, strokes, box=(8, 4, 36, 31), samples=1).mask, expected)


def test_a_look_alike_that_no_stroke_touches_is_left_out():
    photo = np.hstack([PHOTO, PHOTO])
    marks = np.pad(INDICES, ((0, 0), (0, 60)))
    result = segment(photo, marks, samples=3)
    np.testing.assert_array_equal(result.mask, np.pad(TRUTH, ((0, 0), (0, 60))))
    assert not result.samples[:, :, 60:].any()


def test_where_the_image_says_nothing_the_samples_differ_and_the_uncertainty_is_in_bits():
    marks = np.zeros((6, 40), np.uint8)
    marks[:, 0] = 1
    marks[:, -1] = 2
    result = segment(np.full((6, 40), 128, np.uint8), marks, samples=10)
    assert len({sample.tobytes() for sample in result.samples}) > 5
    assert result.uncertainty.max() > 0.9
    bits = stats.entropy([result.probability, 1 - result.probability], base=2)
    np.testing.assert_allclose(result.uncertainty, bits, atol=1e-5)


def test_the_overlay_shows_the_object_and_dims_the_rest():
    overlay = segment(PHOTO, INDICES, samples=1).overlay
    np.testing.assert_array_equal(overlay[TRUTH], PHOTO[TRUTH])
    assert (overlay[:, 45:] < PHOTO[:, 45:] / 2).all()


def test_a_strokes_faint_fringe_is_not_a_stroke():
    drawn = np.array(on((255, 255, 255)))
    drawn[17, 20:30] = (255, 180, 180)
    np.testing.assert_array_equal(read_strokes(drawn, PHOTO).foreground, INDICES == 1)


def test_transparent_parts_of_a_photograph_are_white():
    pixels = np.array([[[9, 9, 9, 0], [0, 0, 0, 51], [9, 8, 7, 255]]], np.uint8)
    assert read_image(pixels).tolist() == [[[255, 255, 255], [204, 204, 204], [9, 8, 7]]]


@pytest.mark.parametrize("shape", [(1, 2), (2, 1), (3, 3), (1, 90_000)])
def test_degenerate_images(shape):
    marks = np.zeros(shape, np.uint8)
    marks[0, 0], marks[-1, -1] = 1, 2
    assert segment(np.full(shape, 128, np.uint8), marks, samples=2).mask.ravel()[[0, -1]].tolist() == [True, False]


def test_broken_and_oversized_files(cli, tmp_path):
    whole = (CASES / "img_rgb.png").read_bytes()
    header = b"IHDR" + struct.pack(">II", 12_000, 12_000) + whole[24:29]
    huge = whole[:12] + header + struct.pack(">I", zlib.crc32(header)) + whole[33:]
    for content, cause in ((whole[:50], "broken"), (b"text", "not an image"), (huge, "limit of 110 megapixels")):
        (tmp_path / "p.png").write_bytes(content)
        status, _, error = cli("segment", tmp_path / "p.png", "--box", "1,1,5,5", "--out", tmp_path / "o")
        assert (status, error.count("\n"), cause in error) == (2, 1, True), error
    assert read_image(CASES / "img_exif6.jpg").shape == (8, 12, 3)


def test_the_grabcut_photographs(data):
    overlaps, rankings, folder = [], [], str(data / "photos")
    for name in _photographs.names_in(folder, 0):
        own = _photographs.load(folder, name)
        result = segment(own.image, own.strokes)
        overlaps.append(own.overlap(result.mask))
        rankings.append(roc_auc_score(own.errors(result.mask)[own.scored], result.uncertainty[own.scored]))
    assert len(overlaps) == 10
    assert np.mean(overlaps) >= 0.833
    assert np.mean(rankings) >= 0.85
