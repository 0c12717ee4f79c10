"""Lays out the relations as names joined by arrows. No name or label overlaps another. Points are complex numbers."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

from chinwag.features.verse.atlas.lettering import Lettering, letter
from chinwag.features.verse.atlas.seating import seat
from chinwag.features.verse.records import Relation

# Past these, a relation is drawn only if it brings in a name. A small picture may have `FEW_ARROWS` all the same.
ARROWS_PER_NAME, ARROWS_PER_PAIR, ARROWS_AT_A_NAME, FEW_ARROWS = 1.2, 2, 8, 16
# How far a curve's control point may lie to one side, the best first.
_BENDS = (0, 20, -20, 45, -45, 70, -70, 100, -100, 130, -130, 170, -170)
_TRIES, _POINTS = 3, 60
_MARGIN = 8


@dataclass(frozen=True)
class Sheet:
    """The measures for one width of screen, in pixels."""

    name: str
    most_names: int
    columns: int
    # From one seat to the next.
    across: float
    down: float
    name_size: float
    name_room: float
    label_size: float
    label_room: float


SHEETS = (Sheet("desk", 32, 6, 168, 104, 14, 108, 12, 84), Sheet("phone", 25, 3, 124, 100, 12.5, 84, 11, 62))


@dataclass(frozen=True)
class Box:
    centre: complex
    text: Lettering
    width: float
    height: float

    def holds(self, point: complex, across: float = 0, down: float = 0) -> bool:
        """Whether it would, if it reached that much further."""
        away = point - self.centre
        return abs(away.real) < self.width / 2 + across and abs(away.imag) < self.height / 2 + down

    def meets(self, other: "Box") -> bool:
        return self.holds(other.centre, other.width / 2 + 2, other.height / 2 + 2)


@dataclass(frozen=True)
class Arrow:
    relation: Relation
    # The start, control point and end of a quadratic curve.
    curve: tuple[complex, complex, complex]
    # Along the part of it that shows.
    points: Sequence[complex]
    # None if there is no room for it.
    label: Box | None = None


@dataclass(frozen=True)
class Picture:
    sheet: Sheet
    names: Mapping[int, Box]
    arrows: Sequence[Arrow]
    # Left, top, width and height.
    view: tuple[int, int, int, int]


def draw(names: Mapping[int, str], relations: Sequence[Relation], sheet: Sheet) -> Picture | None:
    """None if no relation joins two entities."""
    if not (chosen := _choose([r for r in relations if r.source != r.target], sheet.most_names)):
        return None
    tries = []
    for seed in range(_TRIES):
        if picture := _lay_out(names, chosen, sheet, seed):
            tries.append(picture)
            if len(picture.arrows) == len(chosen):
                break
    return max(tries, key=lambda picture: len(picture.arrows), default=None)


def _lay_out(names: Mapping[int, str], chosen: Sequence[Relation], sheet: Sheet, seed: int) -> Picture | None:
    ids = list(dict.fromkeys(end for r in chosen for end in (r.source, r.target)))
    ties = [(ids.index(r.source), ids.index(r.target)) for r in chosen]
    boxes = {}
    for id, centre in zip(ids, seat(len(ids), ties, sheet.columns, sheet.across, sheet.down, seed), strict=True):
        text = letter(names[id], sheet.name_size, sheet.name_room)
        boxes[id] = Box(centre, text, max(text.width + 20, 44), text.height + 14)
    arrows: list[Arrow] = []
    # Short arrows have the fewest places for a label.
    for relation in sorted(chosen, key=lambda r: abs(boxes[r.source].centre - boxes[r.target].centre)):
        if arrow := _route(relation, letter(relation.kind, sheet.label_size, sheet.label_room), boxes, arrows):
            arrows.append(arrow)
    if not arrows:
        return None
    boxes = {id: box for id, box in boxes.items() if any(id in (a.relation.source, a.relation.target) for a in arrows)}
    # Now that all the lines are known, a label may find a clearer place on its own.
    for number, arrow in enumerate(arrows):
        if arrow.label:
            others = arrows[:number] + arrows[number + 1 :]
            arrows[number] = replace(arrow, label=_label(arrow.points, arrow.label.text, boxes.values(), others)[1])
    return Picture(sheet, boxes, arrows, _view([*boxes.values(), *(a.label for a in arrows if a.label)], arrows))


def _choose(relations: Sequence[Relation], most_names: int) -> list[Relation]:
    """Grows outwards from the best connected, then adds relations among those reached while there is room."""
    degree = Counter(end for r in relations for end in (r.source, r.target))
    waiting = sorted(relations, key=lambda r: (-degree[r.source] - degree[r.target], -r.id))
    chosen, drawn, pairs = list[Relation](), Counter[int](), Counter[frozenset[int]]()

    def take(relation: Relation) -> None:
        waiting.remove(relation)
        chosen.append(relation)
        drawn.update(ends := (relation.source, relation.target))
        pairs[frozenset(ends)] += 1

    def newcomers(relation: Relation) -> int:
        return (relation.source not in drawn) + (relation.target not in drawn)

    def crowded(relation: Relation) -> bool:
        return max(drawn[relation.source], drawn[relation.target]) >= ARROWS_AT_A_NAME

    while reaching := [r for r in waiting if 0 < newcomers(r) <= most_names - len(drawn)]:
        take(min(reaching, key=lambda r: (crowded(r), newcomers(r))))
    for relation in list(waiting):
        room = len(chosen) < max(FEW_ARROWS, ARROWS_PER_NAME * len(drawn)) and not crowded(relation)
        if room and not newcomers(relation) and pairs[frozenset((relation.source, relation.target))] < ARROWS_PER_PAIR:
            take(relation)
    return chosen


def _route(relation: Relation, text: Lettering, boxes: Mapping[int, Box], arrows: Sequence[Arrow]) -> Arrow | None:
    """The straightest curve with room for its label. One that passed under a name would seem to start there."""
    source, target = boxes[relation.source], boxes[relation.target]
    start, end = source.centre, target.centre
    others = [box for box in boxes.values() if box not in (source, target)]
    twins = [arrow.curve[1] for arrow in arrows if {arrow.curve[0], arrow.curve[2]} == {start, end}]
    left, right = (edge(box.centre.real for box in boxes.values()) for edge in (min, max))
    options: list[tuple[float, Arrow]] = []
    for bend in _BENDS:
        if options and min(cost for cost, _ in options) <= abs(bend) / 50:
            break
        control = (start + end) / 2 + 1j * bend * (end - start) / abs(end - start)
        steps = (step / _POINTS for step in range(_POINTS + 1))
        along = ((1 - t) ** 2 * start + 2 * t * (1 - t) * control + t**2 * end for t in steps)
        points = [point for point in along if not source.holds(point) and not target.holds(point, 2, 2)]
        if len(points) < 2 or _touched(others, points, 1):
            continue
        cost, label = _label(points, text, boxes.values(), arrows)
        cost += abs(bend) / 50 + 20 * any(abs(control - twin) < 40 for twin in twins)
        cost += 3 * _touched(others, points, 7) + 2 * _touched((a.label for a in arrows if a.label), points, 0)
        cost += 12 * any(not left - 50 < point.real < right + 50 for point in points)
        options.append((cost, Arrow(relation, (start, control, end), points, label)))
    return min(options, key=lambda option: option[0])[1] if options else None


def _touched(boxes: Iterable[Box], points: Sequence[complex], margin: float) -> int:
    middle = points[len(points) // 2]
    reach = max(abs(points[0] - middle), abs(points[-1] - middle)) + margin
    near = (box for box in boxes if box.holds(middle, reach, reach))
    return sum(any(box.holds(point, margin, margin) for point in points) for box in near)


def _label(
    points: Sequence[complex], text: Lettering, names: Iterable[Box], arrows: Sequence[Arrow]
) -> tuple[float, Box | None]:
    """The best free place along a line, and its cost: near the middle, and over no other line."""
    taken = [*names, *(arrow.label for arrow in arrows if arrow.label)]
    heads = [arrow.points[-1] for arrow in arrows] + [points[-1]]
    best: tuple[float, Box | None] = (8, None)
    for share in (0.5, 0.42, 0.58, 0.34, 0.66, 0.26, 0.74, 0.18, 0.82):
        if best[0] <= abs(share - 0.5):
            break
        box = Box(points[int(share * len(points))], text, text.width + 6, text.height + 2)
        if not any(map(box.meets, taken)) and not any(box.holds(head, 7, 7) for head in heads):
            cost = abs(share - 0.5) + min(6, 2 * sum(_touched([box], arrow.points, 0) for arrow in arrows))
            best = min(best, (cost, box), key=lambda option: option[0])
    return best


def _view(boxes: Sequence[Box], arrows: Sequence[Arrow]) -> tuple[int, int, int, int]:
    points = [box.centre + side * complex(box.width, box.height) / 2 for box in boxes for side in (-1, 1)]
    points += [point for arrow in arrows for point in arrow.points]
    xs, ys = [round(point.real) for point in points], [round(point.imag) for point in points]
    return min(xs) - _MARGIN, min(ys) - _MARGIN, max(xs) - min(xs) + 2 * _MARGIN, max(ys) - min(ys) + 2 * _MARGIN
