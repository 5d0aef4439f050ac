"""Tiny data sets in each layout. Every frame shows one bright box, at `box_at(frame)`, on dark noise."""

import json

import cv2
import numpy as np

from skyfollow.media.video_writer import VideoWriter

WIDTH, HEIGHT, FRAMES = 160, 120, 4
HIDDEN = 2  # the frame that the layouts which can say so mark as hidden


def box_at(number):
    return 30 + 8 * number, 40, 32, 24


def frame(number):
    image = np.random.default_rng(number).integers(0, 60, (HEIGHT, WIDTH, 3), np.uint8)
    x, y, w, h = box_at(number)
    image[y : y + h, x : x + w] = 240
    return image


def save(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    if isinstance(content, np.ndarray):
        content = cv2.imencode(".png", content)[1].tobytes()
    path.write_bytes(content.encode() if isinstance(content, str) else content)


def rows(base):
    return "".join(f"{x + base},{y + base},{w},{h}\n" for x, y, w, h in map(box_at, range(FRAMES)))


def flags(separator, usual, hidden):
    return separator.join(str(hidden if number == HIDDEN else usual) for number in range(FRAMES))


def xml(number, base):
    x, y, w, h = box_at(number)
    edges = {"xmin": x + base, "ymin": y + base, "xmax": x + w - 1 + base, "ymax": y + h - 1 + base}
    box = "".join(f"<{name}>{value}</{name}>" for name, value in edges.items())
    size = f"<size><width>{WIDTH}</width><height>{HEIGHT}</height></size>"
    return f"<annotation>{size}<object><trackid>0</trackid><bndbox>{box}</bndbox></object></annotation>"


def write_stills(root):
    for n in range(FRAMES):
        (x, y, w, h), name = box_at(n), f"flight{n // 2}_{n}"
        for folder in ("yolo/images/train", "voc/JPEGImages", "masks/images", "coco/train2017"):
            save(root / folder / f"{name}.png", frame(n))
        fractions = np.array([x + w / 2, y + h / 2, w, h]) / ([WIDTH, HEIGHT] * 2)
        save(root / f"yolo/labels/train/{name}.txt", "0 " + " ".join(map(str, fractions)))
        save(root / f"voc/Annotations/{name}.xml", xml(n, base=1))
        save(root / f"masks/masks/{name}.png", cv2.inRange(frame(n), (200,) * 3, (255,) * 3))
    images = [
        {"id": n, "file_name": f"flight{n // 2}_{n}.png", "width": WIDTH, "height": HEIGHT} for n in range(FRAMES)
    ]
    boxes = [{"image_id": n, "bbox": box_at(n), "iscrowd": 0, "segmentation": [[0, 0]]} for n in range(FRAMES)]
    crowd = {"image_id": 0, "bbox": [0, 0, 20, 20], "iscrowd": 1}
    save(
        root / "coco/annotations/instances_train2017.json",
        json.dumps({"images": images, "annotations": [*boxes, crowd]}),
    )


def write_videos(root, name):
    got10k, lasot, vid = root / "got10k/train" / name, root / "lasot/car" / name, f"VID/train/part_0000/{name}"
    for n in range(FRAMES):
        for path in (
            root / f"mask-videos/JPEGImages/{name}/{n}.png",
            root / f"sequences/{name}/img/{n + 9}.png",
            got10k / f"{n + 1:08d}.jpg",
            lasot / f"img/{n + 1:08d}.jpg",
            root / f"imagenet-vid/Data/{vid}/{n:06d}.JPEG",
        ):
            save(path, frame(n))
        save(root / f"mask-videos/Annotations/{name}/{n}.png", cv2.inRange(frame(n), (200,) * 3, (255,) * 3))
        save(root / f"imagenet-vid/Annotations/{vid}/{n:06d}.xml", "<annotation/>" if n == HIDDEN else xml(n, base=0))
    save(root / f"sequences/{name}/groundtruth_rect.txt", rows(base=1))
    save(got10k / "groundtruth.txt", rows(base=0))
    save(got10k / "absence.label", flags("\n", 0, 0))
    save(got10k / "cover.label", flags("\n", 8, 1))
    save(lasot / "groundtruth.txt", rows(base=1))
    save(lasot / "full_occlusion.txt", flags(",", 0, 1))
    save(lasot / "out_of_view.txt", flags(",", 0, 0))
    states = flags(" ", "tracking", "occluded").split()
    lines = [f"{n},0,1,{row},1,{states[n]}" for n, row in enumerate(rows(base=0).split())]
    save(root / f"tracks/{name}.csv", "\n".join(["frame,time,id,x,y,w,h,score,state", *lines]))
    with VideoWriter(root / f"tracks/{name}.mp4", 30) as video:
        for n in range(FRAMES):
            video.write(frame(n))


def write_layouts(root):
    """Each layout in a folder of its name."""
    write_stills(root)
    for name in ("car-1", "car-2", "car-3"):
        write_videos(root, name)
    save(root / "lasot/testing_set.txt", "car-3\n")
    return root


def write_identities(root):
    """Six identities of one colour each, seen by two cameras, in each re-identification layout."""
    random = np.random.default_rng(0)
    for who, colour in enumerate(random.integers(20, 235, (6, 3)), 1):
        for number, camera in enumerate((1, 1, 2, 2)):
            image = (colour + random.integers(-20, 20, (24, 16, 3))).astype(np.uint8)
            part = 0 if who <= 4 else 1 if number == 0 else 2
            market = ("bounding_box_train", "query", "bounding_box_test")[part]
            veri = ("image_train", "image_query", "image_test")[part]
            save(root / f"folders/car {who}/{number}.png", image)
            save(root / f"vrai/images_train/{who:08d}_{camera:04d}_{number:08d}.jpg", image)
            save(root / f"market1501/{market}/{who:04d}_c{camera}s1_{number:06d}_00.jpg", image)
            save(root / f"veri776/{veri}/{who:04d}_c{camera:03d}_{number:08d}_0.jpg", image)
    save(root / "market1501/bounding_box_test/-1_c1s1_000001_00.jpg", image)
    return root
