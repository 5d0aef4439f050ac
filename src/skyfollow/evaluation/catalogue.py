"""Facts about the public benchmarks that their downloads leave to each toolkit."""

from typing import NamedTuple

# folder:last,last,…  Each sequence starts on the last frame of the one before, unless it says first-last.
_UAV123 = """
bike1:3085 bike2:553 bike3:433 bird1:253,775-1477,1573-2437 boat1:901 boat2:799 boat3:901 boat4:553 boat5:505
boat6:805 boat7:535 boat8:685 boat9:1399 building1:469 building2:577 building3:829 building4:787 building5:481
car1:751,1627,2629 car2:1321 car3:1717 car4:1345 car5:745 car6:487,1807,2953,3925,4861 car7:1033 car8:1357,2575
car9:1879 car10:1405 car11:337 car12:499 car13:415 car14:1327 car15:469 car16:415,1993 car17:1057 car18:1207
group1:1333,2515,3925,4873 group2:907,1771,2683 group3:1567,2827,4369,5527 person1:799 person2:1189,2623 person3:643
person4:1501,2743 person5:877,2101 person6:901 person7:1249,2065 person8:1075,1525 person9:661 person10:1021
person11:721 person12:601,1621 person13:883 person14:847,1813,2923 person15:1339 person16:1147 person17:1501,2347
person18:1393 person19:1243,2791,4357 person20:1783 person21:487 person22:199 person23:397 truck1:463 truck2:385
truck3:535 truck4:577,1261 uav1:1555,2377,2473-3469 uav2:133 uav3:265 uav4:157 uav5:139 uav6:109 uav7:373 uav8:301
wakeboard1:421 wakeboard2:733 wakeboard3:823 wakeboard4:697 wakeboard5:1675 wakeboard6:1165 wakeboard7:199
wakeboard8:1543 wakeboard9:355 wakeboard10:469 car1_s:1475 car2_s:320 car3_s:1300 car4_s:830 person1_s:1600
person2_s:250 person3_s:505
"""
_UAV20L = """
bike1 bird1 car1 car3 car6 car8 car9 car16 group1 group2 group3 person2 person4 person5 person7 person14 person17
person19 person20 uav1
"""
# name:attributes, one bit each in the order of DTB70_ATTRIBUTES, in hexadecimal (Li and Yeung, 2017)
_DTB70 = """
Animal1:602 Animal2:602 Animal3:302 Animal4:123 BMX2:6a0 BMX3:6b0 BMX4:6e1 BMX5:6a0 Basketball:143 Car2:043 Car4:441
Car5:040 Car6:448 Car8:460 ChasingDrones:1e5 Girl1:043 Girl2:042 Gull1:2a5 Gull2:2a2 Horse1:106 Horse2:106 Kiting:668
ManRunning1:260 ManRunning2:461 Motor1:6f1 Motor2:6b1 MountainBike1:102 MountainBike5:0a0 MountainBike6:0a1
Paragliding3:100 Paragliding5:049 RaceCar:620 RaceCar1:168 RcCar3:0fd RcCar4:06d RcCar5:46d RcCar6:067 RcCar7:067
RcCar8:067 RcCar9:065 SUP2:0e4 SUP4:6e0 SUP5:6e0 Sheep1:362 Sheep2:063 SkateBoarding4:060 Skiing1:220 Skiing2:6b0
SnowBoarding2:280 SnowBoarding4:420 SnowBoarding6:280 Soccer1:063 Soccer2:102 SpeedCar2:062 SpeedCar4:062
StreetBasketball1:167 StreetBasketball2:163 StreetBasketball3:562 Surfing03:261 Surfing04:020 Surfing06:160
Surfing10:100 Surfing12:040 Vaulting:230 Wakeboarding1:040 Wakeboarding2:261 Walking:443 Yacht2:400 Yacht4:322
Zebra:022
"""
_UAVDT_SIZES = (3, 1, 10, 2, 1, 2, 1, 1, 1, 1, 1, 2, 13, 1, 1, 7, 2)  # how many of S01…, S02…, to S17…
UAVDT = [f"S{group:02}{n:02}" for group, size in enumerate(_UAVDT_SIZES, 1) for n in range(1, size + 1)]


def _list(text: str) -> tuple[str, ...]:
    return tuple(text.split(", "))


# In the order of each benchmark's attribute files.
UAV123_ATTRIBUTES = _list(
    "Scale variation, Aspect ratio change, Low resolution, Fast motion, Full occlusion, Partial occlusion, "
    "Out of view, Background clutter, Illumination variation, Viewpoint change, Camera motion, Similar object"
)
DTB70_ATTRIBUTES = _list(
    "Scale variation, Aspect ratio variation, Occlusion, Deformation, Fast camera motion, In-plane rotation, "
    "Out-of-plane rotation, Out of view, Background clutter, Similar objects around, Motion blur"
)
UAVDT_ATTRIBUTES = _list(
    "Background clutter, Camera motion, Object motion, Small object, Illumination variation, Object blur, "
    "Scale variation, Long-term tracking, Large occlusion"
)
VISDRONE_ATTRIBUTES = _list(
    "Aspect ratio change, Background clutter, Camera motion, Fast motion, Full occlusion, Illumination variation, "
    "Low resolution, Out of view, Partial occlusion, Similar object, Scale variation, Viewpoint change"
)

# The recordings that the shipped models' settings were tuned on, in any part and at any frame rate.
TUNED_ON = {
    "uav123": _list(
        "boat4, building5, car9, car14, car16, group2, person12, truck4, wakeboard3, wakeboard7, wakeboard10"
    ),
    "dtb70": _list("Animal3, BMX3, Gull1, Surfing06"),
    "uavdt": _list("S0310, S0601, S1301"),
}


class Span(NamedTuple):
    """Images of a folder, as they are numbered, with both ends included."""

    folder: str
    first: int
    last: int


def uav123(every: int = 1) -> dict[str, Span]:
    """The sequences by name. UAV123@10fps keeps `every` third frame."""
    spans = {}
    for folder, _, cuts in (entry.partition(":") for entry in _UAV123.split()):
        last = "1"
        for part, cut in enumerate(cuts.split(","), 1):
            first, last = cut.split("-") if "-" in cut else (last, cut)
            name = f"{folder}_{part}" if "," in cuts else folder
            spans[name] = Span(folder, (int(first) - 1) // every + 1, (int(last) - 1) // every + 1)
    return spans


def uav20l() -> dict[str, Span]:
    ends = {span.folder: span.last for span in uav123().values()}
    return {folder: Span(folder, 1, ends[folder]) for folder in _UAV20L.split()}


def dtb70() -> dict[str, frozenset[str]]:
    """Each sequence's attributes."""
    return {
        name: frozenset(label for bit, label in enumerate(reversed(DTB70_ATTRIBUTES)) if int(bits, 16) >> bit & 1)
        for name, _, bits in (entry.partition(":") for entry in _DTB70.split())
    }


def recording_of(benchmark: str, sequence: str) -> str:
    """A name that sequences cut from one recording share. A folder's `uav123-10fps_car16_1` is understood too."""
    if benchmark == "folder":
        benchmark, _, inner = sequence.partition("_")
        return recording_of(benchmark, inner) if benchmark in _PUBLIC else sequence
    if benchmark in _PUBLIC[:3]:
        return f"uav123/{_FOLDERS.get(sequence, sequence)}"
    return f"{benchmark}/{sequence}"


def was_tuned_on(recording: str) -> bool:
    source, _, name = recording.partition("/")
    return name in TUNED_ON.get(source, ())


_PUBLIC = ("uav123", "uav123-10fps", "uav20l", "dtb70", "uavdt")
_FOLDERS = {name: span.folder for name, span in uav123().items()}
