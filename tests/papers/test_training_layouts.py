import pickle
import re
import shutil

import numpy as np
import pytest

pytest.importorskip("torch")

import cv2
from tiny_data import FRAMES, frame, save, write_layouts, write_videos

from skyfollow.training.datasets import Photo, read_image
from skyfollow.training.pairs import PairMaker
from skyfollow.training.sources import LAYOUTS, Source, open_sources


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    return write_layouts(tmp_path_factory.mktemp("layouts"))


def bright_box(image):
    return cv2.boundingRect(cv2.inRange(image, (150,) * 3, (255,) * 3))


def labelled(record):
    """Each image of the record, with its box in pixels."""
    if isinstance(record, Photo):
        image = read_image(record.image)
        return [(image, box * (image.shape[1::-1] * 2)) for box in record.boxes]
    boxes = (
        [*label.min(0), *np.ptp(label, axis=0)] if isinstance(label, np.ndarray) else bright_box(read_image(label))
        for label in record.outlines
    )
    return list(zip(map(read_image, record.frames), boxes, strict=True))


@pytest.mark.parametrize("layout", LAYOUTS)
def test_each_layout_puts_its_boxes_on_the_objects(data, layout):
    records = pickle.loads(pickle.dumps(Source(layout, layout).read(data)))  # as a spawned worker gets them
    views = [view for record in records for view in labelled(record)]
    seen = {"mask-videos": 12, "sequences": 12, "got10k": 9, "imagenet-vid": 9, "tracks": 9, "lasot": 6}
    assert len(views) == seen.get(layout, FRAMES)  # without crowds, hidden frames and LaSOT's test video
    for image, box in views:
        assert box == pytest.approx(bright_box(image), abs=0.01)


@pytest.mark.parametrize("layout", ["coco", "got10k", "mask-videos"])
def test_a_pair_has_the_target_mid_template_and_in_its_box(data, layout):
    maker = PairMaker(open_sources([Source(layout, layout)], data)[0], 0.18, np.random.default_rng(0))
    for _ in range(5):
        template, search, box = maker.make()
        x, y, w, h = bright_box(template)
        assert template.shape == (127, 127, 3) and (x + w / 2, y + h / 2) == pytest.approx((63.5, 63.5), abs=5)
        x, y, w, h = bright_box(search)
        assert search.shape == (255, 255, 3) and box == pytest.approx([x, y, x + w, y + h], abs=1.5)


def test_a_group_stays_on_one_side_of_the_split(data):
    source = Source("voc", "voc", validation=0.25, group=re.compile(r"flight\d"))
    sides = [{record.name[:7] for record in side} for side in source.split(source.read(data))]
    assert sorted(map(sorted, sides)) == [["flight0"], ["flight1"]]


def test_one_video_holds_out_its_end(tmp_path):
    write_videos(tmp_path, "only")
    (tmp_path / "tracks/only.csv").rename(tmp_path / "tracks/tracks.csv")
    source = Source("tracks", "tracks", validation=0.3)
    (learnt,), (held,) = source.split(source.read(tmp_path))
    assert [[moment.number for moment in clip.frames] for clip in (learnt, held)] == [[0, 1], [3]]


def test_a_tracks_file_may_come_from_a_spreadsheet_and_describe_an_image_folder(tmp_path):
    for number in range(2):
        save(tmp_path / f"flight/{number}.png", frame(number))
    save(tmp_path / "flight.csv", "\ufeffFrame;X;Y;W;H\r\n1;38,0;40;32;24\r\n0;30;40;32;24\r\n")
    (clip,) = Source("tracks", "flight.csv").read(tmp_path)
    assert [box for _, box in labelled(clip)] == [pytest.approx((30, 40, 32, 24)), pytest.approx((38, 40, 32, 24))]


@pytest.mark.parametrize(
    ("file", "content", "message"),
    [
        ("yolo/labels/train/flight0_0.txt", "0 46 52 32 24", "fractions"),
        ("yolo/labels/train/flight0_0.txt", "car 0.1 0.1 0.1 0.1", "line 1"),
        ("voc/Annotations/flight0_0.xml", "<annotation>", "not a VOC annotation"),
        ("coco/annotations/instances_train2017.json", "[]", "not a COCO annotation"),
        ("got10k/train/car-1/cover.label", "8", "1 labels for 4 frames"),
        ("lasot/car/car-1/groundtruth.txt", "1,2,3", "x,y,w,h"),
        ("sequences/car-1/groundtruth_rect.txt", "1,2,3,4", "1 rows for 4 frames"),
        ("tracks/car-1.csv", "frame,x,y,w,h\n4,1,1,9,9", "frame 4"),
        ("tracks/stray.csv", "frame,x,y,w,h\n0,1,1,9,9", "of the same name"),
    ],
)
def test_a_bad_annotation_is_named(data, tmp_path, file, content, message):
    layout = file.split("/")[0]
    shutil.copytree(data / layout, tmp_path / layout)
    save(tmp_path / file, content)
    with pytest.raises(ValueError, match=f"{file.split('/')[-1]}.*{message}"):
        Source(layout, layout).read(tmp_path)
